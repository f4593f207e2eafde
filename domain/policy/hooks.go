package policy

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/text"
)

// Hook is an HTTP request that starts or cancels a run of an external check, where the forge cannot.
type Hook struct {
	// Method is POST, PUT, PATCH or DELETE.
	Method string `json:"method" yaml:"method"`
	// URL may hold {commit}, {branch}, {base} and {run}.
	URL string `json:"url" yaml:"url"`
	// Body may hold the same, and is sent as JSON.
	Body string `json:"body,omitempty" yaml:"body,omitempty"`
	// Secret names the bearer token to send, if any.
	Secret string `json:"secret,omitempty" yaml:"secret,omitempty"`
}

const maxHookBytes = 2000

var (
	placeholders = []string{"{commit}", "{branch}", "{base}", "{run}"}
	placeholder  = regexp.MustCompile(`\{\w+\}`)
	plainRunID   = regexp.MustCompile(`^\w[\w-]*$`)
)

func hookReader(into **Hook) form.Reader {
	return func(node *yaml.Node) error {
		hook := &Hook{Method: "POST"}
		*into = hook
		return form.Mapping(node,
			form.Key("url", form.Verbatim(&hook.URL)),
			form.Key("method", enum(&hook.Method, []string{"POST", "PUT", "PATCH", "DELETE"})),
			form.Key("body", form.Verbatim(&hook.Body)),
			form.Key("secret", form.Verbatim(&hook.Secret)),
		)
	}
}

func (c Check) validateHooks() error {
	for _, hook := range []*Hook{c.StartHook, c.CancelHook} {
		if hook == nil {
			continue
		}
		address, err := url.Parse(hook.URL)
		switch {
		case !c.External:
			return invalid("the check %q has a command, so it needs no hook", c.Name)
		case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.User != nil:
			return invalid("a hook of the check %q needs an http or https URL, with no user or placeholder in its host", c.Name)
		case hook.Secret != "" && text.CheckName("secret", hook.Secret) != nil:
			return invalid("the secret of a hook of the check %q is the name of a secret", c.Name).Try("store one with: interlock secret set NAME")
		case hook == c.StartHook && hook.NamesRun():
			return invalid("the start_hook of the check %q has {run}, but there is no run yet", c.Name)
		}
		for _, name := range placeholder.FindAllString(hook.URL+" "+hook.Body, -1) {
			if !slices.Contains(placeholders, name) {
				return invalid("a hook of the check %q has the unknown placeholder %s", c.Name, text.Clip(name, 40)).Try("use %s", strings.Join(placeholders, ", "))
			}
		}
		if err := cmp.Or(text.CheckLine("a hook's URL", hook.URL, maxHookBytes), text.CheckProse("a hook's body", hook.Body, maxHookBytes)); err != nil {
			return err
		}
	}
	return nil
}

// NamesRun reports whether the hook is about one run, and so cannot be called before CI has reported it.
func (h Hook) NamesRun() bool { return strings.Contains(h.URL+h.Body, "{run}") }

// Fill puts values in the placeholders. {run} is the last segment of the run's link, such as a build's number.
// That comes from outside, so unless it is a plain word the hook cannot be called.
func (h Hook) Fill(commit, branch, base, runURL string) (filled Hook, ok bool) {
	var run string
	if link, err := url.Parse(runURL); err == nil {
		path := strings.TrimRight(link.Path, "/")
		run = path[strings.LastIndex(path, "/")+1:]
	}
	values := strings.NewReplacer("{commit}", commit, "{branch}", branch, "{base}", base, "{run}", run)
	return Hook{h.Method, values.Replace(h.URL), values.Replace(h.Body), h.Secret}, !h.NamesRun() || plainRunID.MatchString(run)
}

// UsesSecret reports whether the policy signs with a secret, or sends it to a hook.
func (p Policy) UsesSecret(name string) bool {
	sends := func(hook *Hook) bool { return hook != nil && hook.Secret == name }
	return p.SigningKey == name || slices.ContainsFunc(slices.Concat(p.Checks, p.PostMerge.Checks), func(c Check) bool { return sends(c.StartHook) || sends(c.CancelHook) })
}
