package registry

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeFile(t *testing.T, name, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// tokens imitates a hosted registry: a token service takes the password, and repeats a wrong one.
func tokens(w http.ResponseWriter, r *http.Request) bool {
	_, password, _ := r.BasicAuth()
	switch {
	case r.URL.Path == "/token" && (password == "good-secret" || r.PostFormValue("refresh_token") == "good-secret"):
		_, _ = fmt.Fprint(w, `{"access_token":"ticket"}`)
		return true
	case r.URL.Path == "/token":
		return reject(w, 403, "DENIED", "not "+password+" of "+r.Header.Get("Authorization"))
	case r.Header.Get("Authorization") == "Bearer ticket":
		return false
	}
	w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="test"`)
	return reject(w, 401, "UNAUTHORIZED", "log in")
}

func TestLoginsComeFromHelmThenDockerAndItsHelpers(t *testing.T) {
	t.Parallel()
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	entry := func(text string) string { return `{"auths":{"HOST":{"auth":"` + encode(text) + `"}}}` }
	good, stale := entry("me:good-secret"), entry("me:stale-secret")
	helper := func(_ context.Context, program, _ string) ([]byte, error) {
		switch program {
		case "docker-credential-cloud":
			return []byte(`{"Username":"me","Secret":"good-secret"}`), nil
		case "docker-credential-token":
			return []byte(`{"Username":"<token>","Secret":"good-secret"}`), nil
		case "docker-credential-expired":
			return []byte(`{"Username":"me","Secret":"stale-secret"}`), nil
		case "docker-credential-empty":
			return []byte("credentials not found in native keychain\n"), errors.New("exit status 1")
		}
		return nil, errors.New("it is not installed")
	}
	for name, tc := range map[string]struct {
		helm, docker string
		want         []string
	}{
		"Helm's comes first":        {helm: good, docker: stale},
		"Docker's is next":          {helm: `{"auths":{"other.test":{}}}`, docker: good},
		"an entry that is a URL":    {docker: strings.Replace(good, "HOST", "https://HOST/v1/", 1)},
		"CRLF and an empty file":    {helm: "\r\n", docker: strings.ReplaceAll(good, "{", "{\r\n")},
		"credHelpers beat the rest": {docker: `{"credsStore":"expired","credHelpers":{"HOST":"cloud"}}`},
		"credsStore with a token":   {docker: `{"credsStore":"token"}`},
		"a helper that has none":    {helm: `{"credsStore":"empty"}`, docker: good},
		"a stale one in Helm's":     {helm: stale, docker: good, want: []string{"403", "came from", "helm.json", "helm registry logout"}},
		"a stale one in a helper":   {docker: `{"credsStore":"expired"}`, want: []string{"docker-credential-expired (named in", "docker logout"}},
		"none":                      {want: []string{"no login was found in", "helm.json or", "helm registry login"}},
		"a missing helper":          {docker: `{"credsStore":"gone"}`, want: []string{"docker-credential-gone", "not installed"}},
		"a password without a user": {helm: entry("stale-secret"), want: []string{"helm.json is not base64 of USER:PASSWORD"}},
		"a byte-order mark":         {docker: "\ufeff" + good, want: []string{"config.json is not valid JSON", "byte-order mark"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, ref := t.TempDir(), must(NewRef(serve(t, tokens), "widget", "1.0.0"))
			env := map[string]string{"HELM_REGISTRY_CONFIG": filepath.Join(dir, "helm.json"), "DOCKER_CONFIG": dir}
			writeFile(t, env["HELM_REGISTRY_CONFIG"], strings.ReplaceAll(tc.helm, "HOST", ref.host))
			writeFile(t, filepath.Join(dir, "config.json"), strings.ReplaceAll(tc.docker, "HOST", ref.host))
			err := New(Options{Getenv: func(key string) string { return env[key] }, Helper: helper}).Push(t.Context(), ref, widget("a"))
			if tc.want == nil {
				if err != nil {
					t.Fatal(err)
				}
				return
			}
			wantError(t, err, append(tc.want, ref.String())...)
			if text := fmt.Sprint(err); strings.Contains(text, "-secret") || strings.Contains(text, encode("me:stale-secret")) {
				t.Errorf("a secret shows: %v", err)
			}
		})
	}
}
