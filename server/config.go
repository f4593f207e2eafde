package server

import (
	"cmp"
	"log/slog"
	"net"
	"net/netip"
	"regexp"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/replica"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/server/datadir"
)

// Limits on a Config.
const (
	maxRunners        = 256
	maxWebhookTimeout = 25 * time.Second
	minPollInterval   = 10 * time.Millisecond
)

var publicURL = regexp.MustCompile(`^https?://([\w.-]+|\[[0-9A-Fa-f:]+\])(:\d+)?(/[\w./~-]*)?$`)

// DefaultWebhookTimeout is how long an outgoing webhook's receiver has to answer.
const DefaultWebhookTimeout = 15 * time.Second

// Config is how to run a server.
type Config struct {
	DataDir string
	// KeysDir holds secret.key and audit.key. It is DataDir if it is empty.
	KeysDir string
	// Site is replica.DefaultSite if it is empty, and ReplicaLease membership.DefaultLease if it is zero.
	Site         string
	ReplicaLease time.Duration
	// Listen is a host and port. Port 0 takes a free one. MetricsListen is another, or empty.
	Listen, MetricsListen string
	// TLSCert and TLSKey are PEM files. Without them the server speaks plain HTTP.
	TLSCert, TLSKey string
	OIDC            OIDC
	// PublicURL is the server's address for forges' webhooks and for links on pull requests. It may be empty.
	PublicURL string
	// Runners is how many checks the server runs at once itself, and PassEnv the variables that they inherit.
	Runners int
	PassEnv []string
	// RunnerLabels let it take the checks that ask for them.
	RunnerLabels []string
	// DatabaseURL is empty for a private Postgres, and EventstoreURL for a log in Postgres.
	DatabaseURL, EventstoreURL string
	// RebuildReadModels drops them before they are checked against the log.
	RebuildReadModels bool
	// PollInterval is how often the remote of a queue with work is read.
	PollInterval time.Duration
	// WebhookNetworks are the private networks that outgoing webhooks may reach.
	WebhookNetworks []netip.Prefix
	// WebhookTimeout is DefaultWebhookTimeout if it is zero.
	WebhookTimeout time.Duration
	// Retention keeps everything if it is zero.
	Retention Retention
	// Committer makes Interlock's commits. It may be empty.
	Committer repo.Person
	Version   string
	Logger    *slog.Logger
	// SignInLink may be nil.
	SignInLink *SignInLink
	// Ready, unless nil, is called once, when /readyz first answers 200.
	Ready func(url string)
}

func (c Config) validate() error {
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		return fault.New(fault.InvalidArgument, "%q is not an address to listen on", c.Listen).Try("give a host and a port, such as 127.0.0.1:7420")
	}
	switch {
	case c.PublicURL != "" && !publicURL.MatchString(c.PublicURL):
		return fault.New(fault.InvalidArgument, "the public URL is not an http or https URL, without a user or a query").Try("write it like https://queue.example.com")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return fault.New(fault.InvalidArgument, "TLS needs both --tls-cert and --tls-key")
	case c.ReplicaLease != 0 && (c.ReplicaLease < time.Second || c.ReplicaLease > time.Hour):
		return fault.New(fault.InvalidArgument, "the replica's lease is %s, and must be from 1s to 1h", c.ReplicaLease)
	case c.DataDir == "":
		return fault.New(fault.InvalidArgument, "the data folder has no name")
	case c.Runners < 0 || c.Runners > maxRunners:
		return fault.New(fault.InvalidArgument, "the number of runners is %d, and must be from 0 to %d", c.Runners, maxRunners)
	case c.WebhookTimeout < 0 || c.WebhookTimeout > maxWebhookTimeout:
		return fault.New(fault.InvalidArgument, "the webhook timeout is %s, and must be at most %s", c.WebhookTimeout, maxWebhookTimeout)
	case c.PollInterval < minPollInterval:
		return fault.New(fault.InvalidArgument, "the poll interval is %s, and must be at least %s", c.PollInterval, minPollInterval)
	}
	return cmp.Or(work.CheckLabels(c.RunnerLabels), c.OIDC.validate(), text.CheckName("site", cmp.Or(c.Site, replica.DefaultSite)))
}

// keyFolder is where secret.key and audit.key are.
func (c Config) keyFolder() datadir.Dir { return datadir.Dir(cmp.Or(c.KeysDir, c.DataDir)) }
