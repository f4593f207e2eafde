package git

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
)

// leash is what keeps one run of git within its tenant's loans. The zero value holds it to nothing.
type leash struct {
	config []setting
	env    []string
	ssh    []string
	// anonymous keeps the server's own SSH keys, agent and configuration from it.
	anonymous bool
}

// admit refuses a remote that the tenant may not use. It is asked before every exchange, so a loan that is taken back
// stops the queues that rely on it.
func (e endpoint) admit(ctx context.Context, cmd command) (leash, error) {
	if e.client.tenants == nil {
		return leash{}, nil
	}
	tenant, err := e.client.tenants(ctx, e.tenant)
	free := leash{anonymous: !tenant.Has(access.GitCredentials)}
	switch {
	case err != nil:
		return free, err
	case cmd.args[0] == "lfs" && !tenant.Has(access.LFS):
		return free, tenant.Lacks(access.LFS, "Git LFS, which downloads from wherever a repository or its server says")
	case e.where.isLocal() && !isInside(e.where.path, tenant.Folders()):
		return free, tenant.OutsideFolders()
	case e.where.scheme == "ssh" && e.secret == "" && free.anonymous:
		return free, tenant.Lacks(access.GitCredentials, "the server's SSH keys, and "+e.where.String()+" has no credential of its own")
	case e.where.isLocal() || tenant.Has(access.AnyNetwork):
		return free, nil
	}
	return e.pin(ctx, tenant, free)
}

// isInside reports whether every place in which git would look for a local repository is in one of the folders.
func isInside(path string, folders []string) bool {
	if slices.Contains(folders, "/") {
		return true
	}
	// After a symbolic link, ".." leads elsewhere than it reads.
	if slices.Contains(strings.Split(path, "/"), "..") {
		return false
	}
	holds := func(place string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(realPath(place)+"/", realPath(folder)+"/") })
	}
	suffixed := filepath.Clean(path) + ".git"
	return holds(path) && (!exists(suffixed) || holds(suffixed))
}

// realPath resolves the symbolic links in as much of an absolute path as exists.
func realPath(path string) string {
	path = filepath.Clean(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == "/" {
		return cmp.Or(resolved, path)
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// numericHost is a name that curl and ssh would read as an address, such as 0x7f.1.
var numericHost = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)\.?$`)

// pin judges the host's addresses, and makes git use those: it must not look the name up again, follow a redirect or
// leave the connecting to a proxy.
func (e endpoint) pin(ctx context.Context, tenant access.Tenant, l leash) (leash, error) {
	name, port, err := net.SplitHostPort(e.where.host)
	if err != nil {
		name, port = strings.Trim(e.where.host, "[]"), defaultPorts[e.where.scheme]
	}
	number, _ := strconv.Atoi(port)
	literal, err := netip.ParseAddr(name)
	isLiteral, addresses := err == nil, []netip.Addr{literal}
	switch {
	case strings.Count(e.where.origin, "@") > 1 || !isLiteral && numericHost.MatchString(name):
		return l, badURL("has a host that could be read in more than one way")
	case e.where.scheme == "git":
		return l, tenant.Lacks(access.AnyNetwork, "the protocol git://, which cannot be kept to one address")
	case !isLiteral:
		if addresses, err = net.DefaultResolver.LookupNetIP(ctx, "ip", name); err != nil {
			return l, fault.New(fault.Unavailable, "cannot reach %s: its host cannot be resolved", e.where).Try("check the URL").Because(err)
		}
	}
	var allowed []string
	for _, address := range addresses {
		if tenant.MayReach(address) {
			allowed = append(allowed, address.Unmap().String())
		}
	}
	if len(allowed) == 0 {
		return l, tenant.Unreachable(name)
	}
	l.env, l.config = []string{"no_proxy=*", "NO_PROXY=*"}, []setting{{"http.followRedirects", "false"}}
	if !isLiteral {
		l.config = append(l.config, setting{"http.curloptResolve", name + ":" + strconv.Itoa(number) + ":" + curlList(allowed)})
	}
	// The alias is the name under which ssh would have kept the host's key.
	alias := name
	if e.where.scheme == "ssh" && number != 22 {
		alias = "[" + name + "]:" + strconv.Itoa(number)
	}
	l.ssh = []string{"HostName=" + allowed[0], "HostKeyAlias=" + alias}
	return l, nil
}

func curlList(addresses []string) string {
	listed := slices.Clone(addresses)
	for i, address := range listed {
		if strings.Contains(address, ":") {
			listed[i] = "[" + address + "]"
		}
	}
	return strings.Join(listed, ",")
}
