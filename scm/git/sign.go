package git

import (
	"context"
	"crypto/sha512"
	"encoding/pem"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/interlock-mq/interlock/domain/fault"
)

// signer loads the key that signs commits, or returns nil when none is named. Only Ed25519 will do: its signatures
// need no randomness, so a recipe still gives the same commits everywhere.
func (c *Client) signer(ctx context.Context, tenant, name string) (ssh.Signer, error) {
	if name == "" {
		return nil, nil
	}
	value, err := c.secret(ctx, tenant, name)
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey([]byte(value))
	if err != nil || key.PublicKey().Type() != ssh.KeyAlgoED25519 {
		return nil, fault.New(fault.FailedPrecondition, "the signing key %q is not an Ed25519 private key without a passphrase", name).
			Try("make one with ssh-keygen -t ed25519 -N '', and store it with: interlock secret set %s --file FILE", name)
	}
	return key, nil
}

// signatureHeader is the header that git adds to a commit, with a signature in OpenSSH's SSHSIG format.
func signatureHeader(key ssh.Signer, commit string) (string, error) {
	const magic, namespace, hashName = "SSHSIG", "git", "sha512"
	hash := sha512.Sum512([]byte(commit))
	signed := ssh.Marshal(struct{ Namespace, Reserved, HashName, Hash string }{namespace, "", hashName, string(hash[:])})
	signature, err := key.Sign(nil, append([]byte(magic), signed...))
	if err != nil {
		return "", fmt.Errorf("sign a commit: %w", err)
	}
	blob := ssh.Marshal(struct {
		Version                                             uint32
		PublicKey, Namespace, Reserved, HashName, Signature string
	}{1, string(key.PublicKey().Marshal()), namespace, "", hashName, string(ssh.Marshal(signature))})
	armoured := pem.EncodeToMemory(&pem.Block{Type: "SSH SIGNATURE", Bytes: append([]byte(magic), blob...)})
	return "gpgsig " + strings.ReplaceAll(strings.TrimSpace(string(armoured)), "\n", "\n ") + "\n", nil
}
