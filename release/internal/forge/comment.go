package forge

import (
	"context"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

// Comment makes body the text of Dovetail's one comment on a topic in a pull request, and returns its page.
func (c *Client) Comment(ctx context.Context, number int, topic, body string) (string, error) {
	mark := "<!-- dovetail:" + topic + " -->\n"
	text := github.IssueCommentRequest{Body: Cut(mark+body, BodyLimit, "The rest is cut off, since it would not fit in a comment.")}
	return get(ctx, c, func() (string, error) {
		comment, err := c.ownComment(ctx, number, mark)
		switch {
		case err != nil:
		case comment == nil:
			comment, _, err = c.api.Issues.CreateComment(ctx, c.Owner, c.Name, number, text)
		case !sameText(comment.GetBody(), text.Body):
			comment, _, err = c.api.Issues.UpdateComment(ctx, c.Owner, c.Name, comment.GetID(), text)
		}
		return comment.GetHTMLURL(), err
	})
}

// ownComment checks the author too. Anyone can type the mark, and could then edit the install commands that we put there.
func (c *Client) ownComment(ctx context.Context, number int, mark string) (*github.IssueComment, error) {
	marked, err := pages(func(comment *github.IssueComment) bool {
		return strings.HasPrefix(comment.GetBody(), strings.TrimSpace(mark))
	},
		func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
			return c.api.Issues.ListComments(ctx, c.Owner, c.Name, number, &github.IssueListCommentsOptions{ListOptions: page})
		})
	if len(marked) == 0 {
		return nil, err
	}
	me, _, err := c.api.Users.Get(ctx, "")
	// The token of Actions, or of any other app, is no user's and may not ask. Its comments are a bot's.
	if _, limited := rateLimit(err); err != nil && (limited || !answered(err, http.StatusForbidden)) {
		return nil, err
	}
	for _, comment := range marked {
		if author := comment.GetUser(); me == nil && author.GetType() == "Bot" || me != nil && author.GetLogin() == me.GetLogin() {
			return comment, nil
		}
	}
	return nil, nil
}

// A Status is a commit status.
type Status struct {
	// State is pending, success, failure or error.
	Context, State, Description, URL string
}

// SetStatus sets a status on a commit, unless it has that one.
func (c *Client) SetStatus(ctx context.Context, commit string, s Status) error {
	const longest = 140
	want := github.RepoStatus{Context: &s.Context, State: &s.State, Description: new(shorten(s.Description, longest))}
	if s.URL != "" {
		want.TargetURL = &s.URL
	}
	return c.try(ctx, func() error {
		has, err := first(pages(func(status *github.RepoStatus) bool { return status.GetContext() == s.Context },
			func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
				combined, response, err := c.api.Repositories.GetCombinedStatus(ctx, c.Owner, c.Name, commit, &page)
				return combined.GetStatuses(), response, err
			}))
		if err != nil || has.GetState() == s.State && has.GetDescription() == want.GetDescription() && has.GetTargetURL() == s.URL {
			return err
		}
		_, _, err = c.api.Repositories.CreateStatus(ctx, c.Owner, c.Name, commit, want)
		return err
	})
}
