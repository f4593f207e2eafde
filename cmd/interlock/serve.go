package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/replica"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/server"
	"github.com/interlock-mq/interlock/server/datadir"
	"github.com/interlock-mq/interlock/server/membership"
)

type logLevel string

var logLevels = []logLevel{"DEBUG", "INFO", "WARN", "ERROR"}

type serveResult struct {
	URL       string `json:"url"`
	DataDir   string `json:"dataDir"`
	SignInURL string `json:"signInUrl"`
}

func (a *app) serveCommand() *cobra.Command {
	config := server.Config{PollInterval: 2 * time.Second, Version: version()}
	level := logLevel("INFO")
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server until SIGINT or SIGTERM.

Without --database-url it runs a private Postgres in its data folder. The first start
writes admin.token there. Each flag is also an environment variable: --database-url is
INTERLOCK_DATABASE_URL.`,
		Example: `interlock serve --runners 2
interlock serve --listen 0.0.0.0:7420 --database-url postgres://interlock@db.example.com/interlock`,
	}
	flags := cmd.Flags()
	storeFlags(cmd, &config)
	flags.StringVar(&config.Listen, "listen", "127.0.0.1:7420", "the `HOST:PORT` to listen on")
	flags.StringVar(&config.PublicURL, "public-url", "", "the `URL` at which forges and people reach the server, for webhooks and links")
	securityFlags(cmd, &config)
	countFlag(cmd, "runners", "run up to `N` checks at once, as this user (default 0)", func(n int) { config.Runners = n })
	flags.StringSliceVar(&config.RunnerLabels, "runner-label", nil, "let those also take checks that ask for this `LABEL` (repeatable)")
	flags.StringSliceVar(&config.PassEnv, "pass-env", nil, "let checks see the environment variable `NAME` (repeatable)")
	durationFlag(cmd, &config.PollInterval, "poll-interval", "the `DURATION` between looks at each remote")
	flags.Var(parsedFlag{set: func(written string) (err error) {
		config.Committer, err = parsePerson(written)
		return err
	}}, "committer", "who commits what Interlock builds, as `\"NAME <EMAIL>\"`")
	outgoingFlags(cmd, &config)
	retentionFlags(cmd, &config.Retention)
	replicaFlags(cmd, &config)
	flags.StringVar(&config.MetricsListen, "metrics-listen", "", "serve /metrics for Prometheus, without a token, on this other `HOST:PORT`")
	enumFlag(cmd, "log-level", "the least `LEVEL` to log (default info)", logLevels, func(chosen logLevel) { level = chosen })
	flags.BoolVar(&config.RebuildReadModels, "rebuild-read-models", false, "drop the read models and build them from the log, as is needed once after a move")
	return a.define(cmd, nil, func(ctx context.Context, _ []string) error { return a.serve(ctx, config, level) })
}

func securityFlags(cmd *cobra.Command, config *server.Config) {
	flags := cmd.Flags()
	flags.StringVar(&config.TLSCert, "tls-cert", "", "serve HTTPS with the certificate and chain in this PEM `FILE`")
	flags.StringVar(&config.TLSKey, "tls-key", "", "the PEM `FILE` with that certificate's key")
	completeFlagWithPaths(cmd, "tls-cert")
	completeFlagWithPaths(cmd, "tls-key")
	flags.StringVar(&config.OIDC.Issuer, "oidc-issuer", "", "let people sign in at the OpenID Connect provider with this `URL`")
	flags.StringVar(&config.OIDC.ClientID, "oidc-client-id", "", "the server's `ID` there; its secret goes in INTERLOCK_OIDC_CLIENT_SECRET")
	flags.StringVar(&config.OIDC.GroupsClaim, "oidc-groups-claim", "", "the `CLAIM` that lists a person's groups (default groups)")
	flags.StringVar(&config.OIDC.NameClaim, "oidc-name-claim", "", "the `CLAIM` that names a person (default: a verified email, or else sub)")
	flags.StringSliceVar(&config.OIDC.Scopes, "oidc-scope", nil, "a `SCOPE` to ask for beside openid and email (repeatable)")
	// It has no flag, so that it is never in a list of processes.
	config.OIDC.ClientSecret = strings.TrimSpace(os.Getenv("INTERLOCK_OIDC_CLIENT_SECRET"))
}

func replicaFlags(cmd *cobra.Command, config *server.Config) {
	config.ReplicaLease = membership.DefaultLease
	cmd.Flags().StringVar(&config.Site, "site", replica.DefaultSite, "the `NAME` of this replica's site")
	durationFlag(cmd, &config.ReplicaLease, "replica-lease", "the `DURATION` for which a silent replica keeps its queues")
}

// storeFlags adds the flags that say where a server keeps things, and lets variables stand in for all of cmd's flags.
func storeFlags(cmd *cobra.Command, config *server.Config) {
	flags := cmd.Flags()
	flags.StringVar(&config.DataDir, "data", "", "the data folder, `DIR` (default $XDG_DATA_HOME/interlock or ~/.local/share/interlock)")
	flags.StringVar(&config.DatabaseURL, "database-url", "", "the `URL` of a Postgres to use instead of the private one")
	flags.StringVar(&config.EventstoreURL, "eventstore-url", "", "the esdb:// `URL` of an EventStoreDB to keep the log in")
	flags.StringVar(&config.KeysDir, "keys", "", "the `DIR` with secret.key and audit.key, which replicas share (default the data folder)")
	completeFlagWithPaths(cmd, "data")
	completeFlagWithPaths(cmd, "keys")
	addCheck(cmd, func([]string) error {
		// An empty one, as from a variable that is not set, would choose another store.
		for _, name := range []string{"data", "database-url", "eventstore-url", "keys"} {
			if flags.Changed(name) && flags.Lookup(name).Value.String() == "" {
				return fmt.Errorf("--%s is empty", name)
			}
		}
		return setFlagsFromEnvironment(flags)
	})
}

func (a *app) serve(ctx context.Context, config server.Config, level logLevel) (err error) {
	if config.PollInterval == 0 {
		return wrongUsage("--poll-interval cannot be 0")
	}
	if config.DataDir, err = dataFolder(config.DataDir); err != nil {
		return err
	}
	if config.Logger, err = a.logger(level); err != nil {
		return err
	}
	config.SignInLink = server.NewSignInLink()
	config.Ready = func(url string) {
		result := serveResult{URL: url, DataDir: config.DataDir, SignInURL: config.SignInLink.At(url)}
		if err := console.Stream(a.out, result, func(page *console.Page) { welcome(page, result, config.Runners) }); err != nil {
			config.Logger.Warn("the server's address could not be printed", "error", err)
		}
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	return server.Run(ctx, config)
}

func dataFolder(given string) (string, error) {
	if given == "" {
		var err error
		if given, err = datadir.Default(); err != nil {
			return "", err
		}
	}
	return absolutePath(given)
}

func (a *app) logger(level logLevel) (*slog.Logger, error) {
	var least slog.Level
	if err := least.UnmarshalText([]byte(level)); err != nil {
		return nil, err
	}
	options := &slog.HandlerOptions{Level: least}
	if a.out.JSON {
		return slog.New(slog.NewJSONHandler(a.out.Stderr, options)), nil
	}
	return slog.New(slog.NewTextHandler(a.out.Stderr, options)), nil
}

func welcome(page *console.Page, ready serveResult, runners int) {
	runnersNote := text.Count(runners, "check") + " at once"
	if runners == 0 {
		runnersNote = "none of its own; --runners N or interlock runner runs --check commands"
	}
	page.Line("Interlock is listening on %s", ready.URL)
	page.Fields(
		console.Row{"Dashboard:", ready.SignInURL + " (signs you in, once)"},
		console.Row{"Admin token:", datadir.Dir(ready.DataDir).AdminTokenPath()},
		console.Row{"API explorer:", ready.URL + "/explorer"},
		console.Row{"Runners:", runnersNote},
	)
	page.Heading("Next, in another terminal:")
	// The other terminal may lack this one's environment, and then finds only the usual folder by itself.
	if usual, err := datadir.Default(); err != nil || usual != ready.DataDir || os.Getenv("INTERLOCK_DATA") != "" {
		page.Line("  export INTERLOCK_DATA=%s", text.ShellWord(ready.DataDir))
	}
	page.Line("  %s queue create app --repo URL_OR_PATH --target main --check 'test=make test'", text.ShellWord(os.Args[0]))
}

// setFlagsFromEnvironment gives each flag that the command line left out the value of INTERLOCK_<FLAG>.
func setFlagsFromEnvironment(flags *pflag.FlagSet) error {
	var mistake error
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "INTERLOCK_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed && mistake == nil {
			if err := flag.Value.Set(value); err != nil {
				mistake = fmt.Errorf("%s: %w", variable, valueMistake(err))
			}
		}
	})
	return mistake
}

var personSyntax = regexp.MustCompile(`^\s*([^<>\s\p{Cc}][^<>\p{Cc}]*?)\s*<([^<>\s\p{Cc}]+)>\s*$`)

func parsePerson(written string) (repo.Person, error) {
	parts := personSyntax.FindStringSubmatch(written)
	if parts == nil {
		return repo.Person{}, fmt.Errorf("%q is not a name and an address, such as \"Merge Queue <queue@example.com>\"", text.Clip(written, 80))
	}
	return repo.Person{Name: parts[1], Email: parts[2]}, nil
}
