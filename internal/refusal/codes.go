package refusal

import (
	"net/http"
	"slices"
	"strings"
)

// byStatus returns the class that a status stands for, if it stands for one.
func byStatus(status int) Class {
	const siteOverloaded = 529
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return Auth
	case http.StatusPaymentRequired:
		return Quota
	case http.StatusRequestEntityTooLarge:
		return RequestTooLarge
	case http.StatusTooManyRequests:
		return RateLimit
	case http.StatusUnavailableForLegalReasons:
		return Moderation
	case http.StatusServiceUnavailable, siteOverloaded:
		return Overloaded
	}
	return ""
}

// codes says what an error's code or type means. A name is a part of the code, with case and
// punctuation removed. The first row that fits wins, and a row with no class only implies a status.
var codes = []struct {
	class  Class
	status int
	names  string
}{
	{Moderation, 400, "contentfilter contentpolicy moderation datainspectionfailed sensitive responsibleai prohibitedcontent promptblocked censorship cyberpolicy"},
	{Quota, 429, "insufficientquota insufficientuserquota usagelimitreached usagenotincluded exceededcurrentquota"},
	{Quota, 402, "billing arrearage insufficientbalance insufficientcredit paymentrequired accountoverdue budgetexceeded creditserror"},
	{ContextLength, 400, "contextlength contextwindow contextsize maxprompttokens prompttoolong tokenslimitreached"},
	{Overloaded, 503, "overloaded"},
	{RateLimit, 429, "ratelimit toomanyrequests throttling"},
	{Auth, 401, "invalidapikey apikeyinvalid apikeyexpired accountdeactivated tokenexpired"},
	{ModelNotFound, 404, "modelnotfound deploymentnotfound modeldecommissioned unknownmodel"},
	{Signature, 400, "invalidencryptedcontent thinkingsignatureinvalid"},

	{RequestTooLarge, 413, "requesttoolarge payloadtoolarge"},
	{PictureTooLarge, 400, "imagetoolarge imagefiletoolarge oversizedimage"},
	{PictureDimensions, 400, "imagetoosmall"},
	{TooManyPictures, 400, "toomanyimages"},
	{PictureFormat, 400, "imageformat imagemediatype invalidimagemode"},
	{PictureURL, 400, "invalidimageurl downloadimage imagedownload imagefilenotfound"},
	{PictureCorrupt, 400, "invalidimage invalidbase64 imageparseerror emptyimagefile"},
	{ModelBlind, 400, "imagenotsupported imagesnotsupported visionnotsupported imageinputnotsupported"},

	{"", 401, "authentication unauthenticated unauthorized"},
	{"", 403, "permission forbidden accessdenied"},
	{"", 429, "resourceexhausted"},
	{"", 503, "unavailable"},
	{"", 504, "timeout deadlineexceeded"},
	{"", 404, "notfound"},
	{"", 400, "invalid badrequest validation failedprecondition"},
}

// byCode returns the class and status that the error's codes imply, where they imply any.
func byCode(found []string) (Class, int) {
	bare := strings.NewReplacer("_", "", "-", "", ".", "").Replace(strings.ToLower(strings.Join(found, " ")))
	for _, row := range codes {
		if slices.ContainsFunc(strings.Fields(row.names), func(name string) bool { return strings.Contains(bare, name) }) {
			return row.class, row.status
		}
	}
	return "", 0
}
