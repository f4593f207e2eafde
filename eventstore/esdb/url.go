package esdb

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
)

const portDefault = 2113

// parseURL splits the URL itself, because the client's parser quotes it, password and all, in its errors, and knows
// neither kurrentdb:// nor IPv6. No error here quotes the credentials or hosts, since a typo can mix the two.
func parseURL(text string) (*esdb.Configuration, error) {
	scheme, rest, found := strings.Cut(strings.TrimSpace(text), "://")
	product, discover := strings.CutSuffix(strings.ToLower(scheme), "+discover")
	if !found || (product != "esdb" && product != "kurrentdb") {
		return nil, errors.New("it must start with esdb://, esdb+discover://, kurrentdb:// or kurrentdb+discover://")
	}
	var user, password string
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		var err error
		if user, password, err = parseCredentials(rest[:at]); err != nil {
			return nil, err
		}
		rest = rest[at+1:]
	}
	hosts, query, _ := strings.Cut(rest, "?")
	endpoints, err := parseHosts(strings.TrimSuffix(hosts, "/"))
	if err != nil {
		return nil, err
	}
	config, err := parseSettings(query)
	if err != nil {
		return nil, err
	}
	config.Username, config.Password = user, password
	if len(endpoints) == 1 {
		config.Address, config.DnsDiscover = endpoints[0].String(), discover
	} else {
		config.Address, config.GossipSeeds = "", endpoints
	}
	return config, checkSecurity(config)
}

func parseCredentials(text string) (user, password string, err error) {
	escapedUser, escapedPassword, _ := strings.Cut(text, ":")
	user, userErr := url.PathUnescape(escapedUser)
	password, passwordErr := url.PathUnescape(escapedPassword)
	if userErr != nil || passwordErr != nil || strings.ContainsAny(text, "/?#") {
		return "", "", errors.New("percent-encode %, /, ? and # in the user name and password, and @ in settings")
	}
	if user == "" || password == "" {
		return "", "", errors.New("credentials need both a user name and a password")
	}
	return user, password, nil
}

func parseHosts(hosts string) ([]*esdb.EndPoint, error) {
	var endpoints []*esdb.EndPoint
	for host := range strings.SplitSeq(hosts, ",") {
		malformed := fmt.Errorf("host %d must be NAME, NAME:PORT or [IPV6]:PORT, with no path", len(endpoints)+1)
		parsed, err := url.Parse("//" + host)
		if err != nil || parsed.Host != host || parsed.Hostname() == "" {
			return nil, malformed
		}
		endpoint := &esdb.EndPoint{Host: host, Port: portDefault}
		if parsed.Port() != "" {
			port, err := strconv.ParseUint(parsed.Port(), 10, 16)
			if err != nil || port == 0 {
				return nil, malformed
			}
			endpoint = &esdb.EndPoint{Host: strings.TrimSuffix(host, ":"+parsed.Port()), Port: uint16(port)}
		}
		if strings.Contains(endpoint.Host, ":") && !strings.HasSuffix(endpoint.Host, "]") {
			return nil, malformed
		}
		endpoints = append(endpoints, endpoint)
	}
	return endpoints, nil
}

// parseSettings checks what the client would take silently: misspelt names, and timeouts that expire at once.
func parseSettings(query string) (*esdb.Configuration, error) {
	given, err := url.ParseQuery(query)
	if err != nil {
		return nil, errors.New("its settings must be NAME=VALUE pairs joined by &")
	}
	passed := url.Values{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		key, value := strings.ToLower(name), given.Get(name)
		if len(given[name]) > 1 || passed.Has(key) {
			return nil, fmt.Errorf("%s is set twice", name)
		}
		switch key {
		case "tls", "tlsverifycert", "tlscafile", "usercertfile", "userkeyfile":
		case "defaultdeadline", "gossiptimeout", "keepalivetimeout":
			err = checkAtLeast(name, value, 1)
		case "keepaliveinterval":
			if value != "-1" {
				err = checkAtLeast(name, value, 10_000)
			}
		case "nodepreference":
			if !strings.EqualFold(value, "leader") {
				err = fmt.Errorf("%s must be leader, since other nodes may lag", name)
			}
		case "maxdiscoverattempts", "discoveryinterval", "connectionname", "throwonappendfailure":
			continue // Common in URLs made for other programs, and of no effect here.
		default:
			err = fmt.Errorf("%.40q is not a setting", name)
		}
		if err != nil {
			return nil, err
		}
		passed.Set(key, value)
	}
	config, err := esdb.ParseConnectionString("esdb://host?" + passed.Encode())
	if err != nil {
		return nil, fmt.Errorf("read its TLS settings: %w", err)
	}
	return config, config.Validate()
}

func checkAtLeast(name, value string, least int64) error {
	if number, err := strconv.ParseInt(value, 10, 32); err != nil || number < least {
		return fmt.Errorf("%s must be a whole number of at least %d", name, least)
	}
	return nil
}

func checkSecurity(config *esdb.Configuration) error {
	if config.DisableTLS && (config.Username != "" || config.UserCertFile != "") {
		return errors.New("credentials are never sent with tls=false: remove them, or turn TLS on")
	}
	if config.UserCertFile != "" {
		if _, err := tls.LoadX509KeyPair(config.UserCertFile, config.UserKeyFile); err != nil {
			return fmt.Errorf("read userCertFile and userKeyFile: %w", err)
		}
	}
	return nil
}
