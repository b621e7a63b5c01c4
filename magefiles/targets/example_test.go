package targets_test

import (
	"context"
	"log"

	"github.com/dovetail-release/dovetail/magefiles/targets"
)

// A target of your own can call one of these. Nil stands for a flag that is not given.
func ExampleAudit() {
	if err := targets.Audit(context.Background(), new("v1.*"), new("lost-commits"), nil); err != nil {
		log.Fatal(err)
	}
}
