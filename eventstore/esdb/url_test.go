package esdb

import (
	"fmt"
	"strings"
	"testing"
)

func TestURLForms(t *testing.T) {
	for url, want := range map[string]string{
		"esdb://db":                       "db:2113 [] discover=false tls=true :",
		"KurrentDB://db:1/?TLS=False\r\n": "db:1 [] discover=false tls=false :",
		"kurrentdb+discover://u:p@db":     "db:2113 [] discover=true tls=true u:p",
		"esdb://u:p%2F,@:+@a,b:2,[::1]":   " [a:2113 b:2 [::1]:2113] discover=false tls=true u:p/,@:+",
		"esdb://[::1]:9?connectionName=x&maxDiscoverAttempts=999&nodePreference=Leader&keepAliveInterval=-1": "[::1]:9 [] discover=false tls=true :",
	} {
		config, err := parseURL(url)
		if err != nil {
			t.Errorf("%q: %v", url, err)
			continue
		}
		got := fmt.Sprintf("%s %v discover=%t tls=%t %s:%s",
			config.Address, config.GossipSeeds, config.DnsDiscover, !config.DisableTLS, config.Username, config.Password)
		if got != want {
			t.Errorf("%q:\n got %s\nwant %s", url, got, want)
		}
	}
}

func TestBadURLsAreExplainedWithoutThePassword(t *testing.T) {
	for url, want := range map[string]string{
		"":                                                "must start with",
		"admin:secret@db":                                 "must start with",
		"postgres://admin:secret@db":                      "must start with",
		"esdb://admin:secret":                             "host 1",
		"esdb://admin:secret@":                            "host 1",
		"esdb://admin:secret@a,,b":                        "host 2",
		"esdb://admin:secret@db:70000":                    "host 1",
		"esdb://admin:secret@db:":                         "host 1",
		"esdb://admin:secret@::1":                         "host 1",
		"esdb://admin:secret@db/path":                     "host 1",
		"esdb://admin:secret%zz@db":                       "percent-encode",
		"esdb://admin:a?secret@db":                        "percent-encode",
		"esdb://secret@db":                                "both a user name and a password",
		"esdb://admin:secret@db?tls=false":                "never sent with tls=false",
		"esdb://admin:secret@db?tls=maybe":                "true or false",
		"esdb://admin:secret@db?tls=true&TLS=false":       "set twice",
		"esdb://admin:secret@db?a=%secret":                "NAME=VALUE",
		"esdb://db?password=secret":                       `"password" is not a setting`,
		"esdb://admin:secret@db?defaultDeadline=5s":       "defaultDeadline must be a whole number",
		"esdb://admin:secret@db?gossipTimeout=0":          "gossipTimeout must be a whole number",
		"esdb://admin:secret@db?keepAliveInterval=10":     "at least 10000",
		"esdb://admin:secret@db?nodePreference=follower":  "must be leader",
		"esdb://admin:secret@db?tlsCaFile=absent.pem":     "absent.pem",
		"esdb://db?userCertFile=absent.pem":               "both userCertFile and userKeyFile",
		"esdb://db?userCertFile=absent.pem&userKeyFile=k": "absent.pem",
	} {
		if _, err := Open(url, nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %q and no password", url, err, want)
		}
	}
}
