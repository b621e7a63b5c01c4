package registry_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"time"

	inprocess "github.com/google/go-containerregistry/pkg/registry"

	"github.com/dovetail-release/dovetail/charts/registry"
)

func Example() {
	server := httptest.NewServer(inprocess.New(inprocess.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	ctx, client := context.Background(), registry.New(registry.Options{Timeout: time.Minute})

	ref, _ := registry.NewRef("oci://"+server.Listener.Addr().String()+"/charts", "widget", "1.2.0")
	chart, _ := registry.NewChart([]byte(`{"name":"widget","version":"1.2.0"}`), []byte("the archive"), time.Unix(0, 0))
	if _, err := client.Lookup(ctx, ref); errors.Is(err, registry.ErrNotFound) {
		fmt.Println("push:", client.Push(ctx, ref, chart))
	}
	published, _ := client.Lookup(ctx, ref)
	archive, _ := published.Archive(ctx)
	fmt.Println(published.Digest() == chart.Digest(), string(archive))
	// Output:
	// push: <nil>
	// true the archive
}
