package main

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/server"
)

// outgoingFlags adds the server's flags for outgoing webhooks.
func outgoingFlags(cmd *cobra.Command, config *server.Config) {
	cmd.Flags().Var(parsedFlag{set: func(list string) error {
		for written := range strings.SplitSeq(list, ",") {
			network, err := netip.ParsePrefix(strings.TrimSpace(written))
			if address, notOne := netip.ParseAddr(strings.TrimSpace(written)); notOne == nil {
				network, err = address.Unmap().Prefix(address.Unmap().BitLen())
			}
			if err != nil {
				return fmt.Errorf("%q is not an IP address, or a network such as 10.1.0.0/16", text.Clip(written, 80))
			}
			config.WebhookNetworks = append(config.WebhookNetworks, network)
		}
		return nil
	}}, "allow-webhook-network", "let outgoing webhooks reach this private address or `CIDR` (repeatable)")
	config.WebhookTimeout = server.DefaultWebhookTimeout
	durationFlag(cmd, &config.WebhookTimeout, "webhook-timeout", "the `DURATION` that an outgoing webhook's receiver has to answer")
}
