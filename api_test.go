package lendeye_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
)

// fields lists the exported fields under a type, each by its path and its kind.
func fields(path string, t reflect.Type) (list []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return fields(path+" "+t.Kind().String(), t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if f.IsExported() {
				list = append(list, fields(path+"."+f.Name, f.Type)...)
			}
		}
		slices.Sort(list)
		return list
	}
	return []string{fmt.Sprint(path, " ", t.Kind())}
}

func TestThePublicSettingsHaveEveryFieldOfTheFile(t *testing.T) {
	t.Parallel()
	if diff := cmp.Diff(fields("", reflect.TypeFor[config.Config]()), fields("", reflect.TypeFor[lendeye.Config]())); diff != "" {
		t.Error(diff)
	}
}

func TestNoPublicFieldOrMethodHasATypeFromAnInternalPackage(t *testing.T) {
	t.Parallel()
	seen := map[reflect.Type]bool{}
	var visit func(path string, typ reflect.Type)
	visit = func(path string, typ reflect.Type) {
		if strings.Contains(typ.PkgPath(), "lendeye/internal") {
			t.Errorf("%s is a %v", path, typ)
		}
		if seen[typ] || typ.PkgPath() != "" && !strings.HasSuffix(typ.PkgPath(), "/lendeye") {
			return
		}
		seen[typ] = true
		for m := range typ.Methods() {
			visit(path+"."+m.Name, m.Type)
		}
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(path, typ.Elem())
		case reflect.Func:
			for _, each := range slices.Concat(slices.Collect(typ.Ins()), slices.Collect(typ.Outs())) {
				visit(path, each)
			}
		case reflect.Struct:
			for f := range typ.Fields() {
				if f.IsExported() {
					visit(path+"."+f.Name, f.Type)
				}
			}
		}
	}
	for _, root := range []any{lendeye.New, lendeye.WithReport, lendeye.LoadConfig, &lendeye.Failure{}} {
		visit(reflect.TypeOf(root).String(), reflect.TypeOf(root))
	}
}
