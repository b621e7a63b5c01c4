package admit

import (
	"net/mail"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"
)

// A format is a string format that the API server checks.
type format struct {
	example string
	// valid, if set, is true only for strings that the server accepts. It may be false for some of those.
	valid func(string) bool
}

const (
	label     = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`
	subdomain = `^` + label + `(\.` + label + `)*$`
	octet     = `(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	ipv4      = octet + `(\.` + octet + `){3}`
)

// Malformed is a string that no format but password accepts.
const Malformed = "!"

var formats = map[string]format{
	"bsonobjectid": {example: "507f1f77bcf86cd799439011"},
	"byte":         {example: "ZXhhbXBsZQ=="},
	"cidr":         {"192.0.2.0/24", matches(`^` + ipv4 + `/(3[0-2]|[12]?\d)$`)},
	"creditcard":   {example: "4111111111111111"},
	"date":         {"2030-01-02", parses(func(s string) (time.Time, error) { return time.Parse(time.DateOnly, s) })},
	"datetime":     {"2030-01-02T03:04:05Z", parses(func(s string) (time.Time, error) { return time.Parse(time.RFC3339, s) })},
	"duration":     {"1h", parses(time.ParseDuration)},
	"email":        {"user@example.com", parses(mail.ParseAddress)},
	"hexcolor":     {example: "#ffffff"},
	"hostname":     {"example.com", matches(`^[a-z][a-z0-9]{0,60}(\.[a-z]{2,60}){0,3}$`)},
	"ipv4":         {"192.0.2.1", matches(`^` + ipv4 + `$`)},
	"ipv6":         {"2001:db8::1", matches(`^2001:db8::[0-9a-f]{1,4}$`)},
	"isbn":         {example: "9780306406157"},
	"isbn10":       {example: "0306406152"},
	"isbn13":       {example: "9780306406157"},
	"k8slongname":  {"example.com", func(s string) bool { return len(s) <= 253 && isSubdomain(s) }},
	"k8sshortname": {"example", func(s string) bool { return len(s) <= 63 && isSubdomain(s) && !strings.Contains(s, ".") }},
	"mac":          {example: "00:00:5e:00:53:01"},
	"rgbcolor":     {example: "rgb(1,2,3)"},
	"ssn":          {example: "000-00-0000"},
	"uri":          {"https://example.com/a", parses(url.ParseRequestURI)},
	"uuid":         {"00000000-0000-4000-8000-000000000001", matches(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)},
	"uuid3":        {example: "00000000-0000-3000-8000-000000000001"},
	"uuid4":        {example: "00000000-0000-4000-8000-000000000001"},
	"uuid5":        {example: "00000000-0000-5000-8000-000000000001"},
}

var isSubdomain = matches(subdomain)

// matches compiles its expression on first use, since most runs need none.
func matches(expression string) func(string) bool {
	re := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(s string) bool { return re().MatchString(s) }
}

func parses[T any](parse func(string) (T, error)) func(string) bool {
	return func(s string) bool {
		_, err := parse(s)
		return err == nil
	}
}

// Format returns a format's name as the server reads it, without hyphens, and a
// string of that format. Both are empty if the server does not check it.
func Format(name string) (plain, example string) {
	plain = strings.ReplaceAll(name, "-", "")
	if f, ok := formats[plain]; ok {
		return plain, f.example
	}
	return "", ""
}

// checkFormat returns the keyword of the violation, or "" if there is none.
func checkFormat(name, text string) string {
	plain, example := Format(name)
	switch valid := formats[plain].valid; {
	case plain == "", text == example, valid != nil && valid(text):
		return ""
	case strings.HasPrefix(plain, "k8s"):
		// A server of 1.34 does not check these yet.
		return Unsure
	case text == Malformed, plain == "datetime" && !strings.ContainsAny(text, "tT"),
		strings.HasPrefix(plain, "uuid") && len(text) < 32, plain == "ipv6" && !strings.Contains(text, ":"),
		plain == "ipv4" && !strings.Contains(text, "."), plain == "cidr" && !strings.Contains(text, "/"),
		plain == "date", plain == "uri", plain == "email":
		return "format"
	}
	return Unsure
}
