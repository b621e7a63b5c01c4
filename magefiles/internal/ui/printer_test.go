package ui

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestOtherPeoplesTextIsInert(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	p := NewPrinter(&out, []string{"GITHUB_TOKEN=ghs_abcdef"})
	p.Printf("%s %s", Bad("red"), "\x1b[2Jtitle\r\n  ::add-mask::x ##[error]y ghs_abcdef https://me:pw@host/")
	if want := "red [2Jtitle\n  : :add-mask::x # #[error]y *** https://***@host/\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestColourIsPainted(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	(&Printer{out: &out, colour: true}).Table([]Span{Bad("a"), Plain("b")}, []Span{Plain("ccc"), Plain("")})
	if want := "  \x1b[31ma\x1b[0m    b\n  ccc\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestOnlyYesConfirms(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]bool{"y\n": true, "YES\r\n": true, "\n": false, "no\n": false, "": false} {
		if got := NewPrinter(&strings.Builder{}, nil).Confirm(t.Context(), strings.NewReader(answer), "Apply?"); got != want {
			t.Errorf("%q confirms: %t", answer, got)
		}
	}
}

func TestJSONIsOneObjectWithListsAndTheError(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	if err := WriteJSON(&out, nil, &struct{ Items []string }{}, errors.New("no ##[group]")); err != nil {
		t.Fatal(err)
	}
	var got struct {
		Items []string
		Error string
	}
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil || got.Items == nil || got.Error != "no ##[group]" || strings.Contains(out.String(), "##[") {
		t.Errorf("got %s, %v", &out, err)
	}
}
