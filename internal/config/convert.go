package config

import "reflect"

// Convert returns a deep copy of some settings as another type with the same fields. It takes
// them between this package's types and their twins in the public API.
func Convert[To any](from any) (to To) {
	convert(reflect.ValueOf(&to).Elem(), reflect.ValueOf(from))
	return to
}

func convert(to, from reflect.Value) {
	if from.IsZero() {
		return
	}
	switch to.Kind() {
	case reflect.Struct:
		for field := range to.Type().Fields() {
			convert(to.FieldByIndex(field.Index), from.FieldByName(field.Name))
		}
	case reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		convert(to.Elem(), from.Elem())
	case reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			convert(to.Index(i), from.Index(i))
		}
	case reflect.Map:
		to.Set(reflect.MakeMap(to.Type()))
		for key, value := range from.Seq2() {
			entry := reflect.New(to.Type().Elem()).Elem()
			convert(entry, value)
			to.SetMapIndex(key, entry)
		}
	default:
		to.Set(from.Convert(to.Type()))
	}
}
