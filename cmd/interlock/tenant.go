package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

const termsHelp = `A loan is one of:

  runners          the server's own runners, which run commands as the server's user
  git-credentials  the SSH keys and agent of the server's user
  lfs              Git LFS, which downloads from wherever a repository says
  folder:PATH      repositories in a folder on the server's machine
  network:CIDR     hosts at private addresses
  any-network      every address, and the server's proxy

A quota is one of queues, items, server-checks, tokens, secrets, webhooks and
requests-per-minute.`

var (
	completeTenants = fromServer(
		func(ctx context.Context, api *client.Client, _ string) ([]client.Tenant, error) {
			return api.Tenants(ctx)
		},
		func(tenant client.Tenant) string { return tenant.Name },
	)
	tenantOperand = operand{name: "NAME", complete: completeTenants}
)

func (a *app) tenantCommand() *cobra.Command {
	return group("tenant", "Keep teams apart", a.tenantCreateCommand(), a.tenantSetCommand(), a.tenantShowCommand(), a.tenantListCommand())
}

func termsFlags(cmd *cobra.Command, lend *[]string, quotas *[]client.QuotaInput) {
	cmd.Flags().StringArrayVar(lend, "lend", nil, "let it use a `LOAN` (repeatable)")
	completeFlag(cmd, "lend", completeWords("runners", "git-credentials", "lfs", "any-network", "folder:", "network:"))
	cmd.Flags().Var(parsedFlag{set: func(written string) error {
		name, limit, _ := strings.Cut(written, "=")
		quota, err := policy.ParseEnum(name, client.QuotaValues())
		given := client.QuotaInput{Quota: quota}
		if most, malformed := strconv.ParseUint(limit, 10, 31); malformed == nil {
			given.Limit = new(int(most))
		} else if err == nil && !strings.EqualFold(limit, "unlimited") {
			err = fmt.Errorf("%q is neither QUOTA=N nor QUOTA=unlimited", text.Clip(written, 80))
		}
		*quotas = append(*quotas, given)
		return err
	}}, "quota", "set a quota, `QUOTA=N` or QUOTA=unlimited (repeatable)")
}

func (a *app) tenantCreateCommand() *cobra.Command {
	var input client.CreateTenantInput
	cmd := &cobra.Command{
		Use:     "create",
		Short:   "Add a tenant",
		Long:    "Add a tenant, with no loans and the default quotas unless given. Only the site's admin may.\n\n" + termsHelp,
		Example: "interlock tenant create payments\ninterlock tenant create mobile --lend network:10.20.0.0/16 --quota queues=10",
	}
	termsFlags(cmd, &input.Lend, &input.Quotas)
	return a.define(cmd, []operand{{name: "NAME"}}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Name = args[0]
		result, err := api.CreateTenant(ctx, input)
		if err != nil {
			return err
		}
		defer a.out.Say("give it an admin with: interlock token create admin --role admin --tenant %s", input.Name)
		return a.printTenantPayload(input.Name, result)
	}))
}

func (a *app) tenantSetCommand() *cobra.Command {
	var input client.SetTenantInput
	cmd := &cobra.Command{
		Use:     "set",
		Short:   "Change a tenant's loans and quotas",
		Long:    "Change a tenant's loans and quotas, at once and for the queues that it has too. Only the\nsite's admin may.\n\n" + termsHelp,
		Example: "interlock tenant set payments --lend folder:/srv/git/payments --quota items=unlimited\ninterlock tenant set payments --take-back runners",
	}
	termsFlags(cmd, &input.Lend, &input.Quotas)
	cmd.Flags().StringArrayVar(&input.TakeBack, "take-back", nil, "end a `LOAN` (repeatable)")
	addCheck(cmd, func([]string) error {
		if len(input.Lend)+len(input.TakeBack)+len(input.Quotas) == 0 {
			return errors.New("no flag says what to change")
		}
		return nil
	})
	return a.define(cmd, []operand{tenantOperand}, online(func(ctx context.Context, api *client.Client, args []string) error {
		input.Name = args[0]
		result, err := api.SetTenant(ctx, input)
		if err != nil {
			return err
		}
		return a.printTenantPayload(input.Name, result)
	}))
}

func (a *app) printTenantPayload(name string, result client.TenantPayload) error {
	if result.Tenant == nil {
		return printLine(a, result, "The tenant %s has its loans and quotas.", name)
	}
	return console.Print(a.out, result, func(page *console.Page) { showTenant(page, *result.Tenant) })
}

func (a *app) tenantShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show", Short: "Show a tenant's loans and quotas, by default your own's", Example: "interlock tenant show"}
	return a.define(cmd, []operand{tenantOperand.orNone()}, online(func(ctx context.Context, api *client.Client, args []string) error {
		tenant, err := api.Tenant(ctx, strings.Join(args, ""))
		if err != nil {
			return err
		}
		return console.Print(a.out, tenant, func(page *console.Page) { showTenant(page, tenant) })
	}))
}

func loansOf(tenant client.Tenant) string { return cmp.Or(strings.Join(tenant.Loans, ", "), "none") }

func countOr(count *int, otherwise string) string {
	if count == nil {
		return otherwise
	}
	return strconv.Itoa(*count)
}

func showTenant(page *console.Page, tenant client.Tenant) {
	page.Fields(console.Row{"Tenant:", tenant.Name}, console.Row{"Loans:", loansOf(tenant)})
	page.Heading("Quotas:")
	console.Table(page, console.Row{"quota", "used", "limit"}, tenant.Quotas, func(usage client.QuotaUsage) console.Row {
		return console.Row{policy.Spell(usage.Quota), countOr(usage.Used, ""), countOr(usage.Limit, "unlimited")}
	})
}

func (a *app) tenantListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the site's tenants", Example: "interlock tenant list"}
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		tenants, err := api.Tenants(ctx)
		if err != nil {
			return err
		}
		return printList(a, tenants, "there are no tenants", func(page *console.Page, tenants []client.Tenant) {
			console.Table(page, console.Row{"tenant", "queues", "items", "loans"}, tenants, func(tenant client.Tenant) console.Row {
				used := map[client.Quota]string{}
				for _, usage := range tenant.Quotas {
					used[usage.Quota] = joined(" of ", countOr(usage.Used, ""), countOr(usage.Limit, ""))
				}
				return console.Row{tenant.Name, used[client.QuotaQueues], used[client.QuotaItems], loansOf(tenant)}
			})
		})
	}))
}
