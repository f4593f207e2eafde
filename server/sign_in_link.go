package server

import (
	"crypto/rand"
	"crypto/subtle"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
)

// linkLifetime is short because the link is printed, and what a server prints is often kept.
const linkLifetime = time.Hour

// A SignInLink signs one browser in as the admin, within an hour of being made.
type SignInLink struct {
	code    string
	expires time.Time

	mutex sync.Mutex
	used  bool
}

// NewSignInLink makes a link for Config.SignInLink.
func NewSignInLink() *SignInLink {
	return &SignInLink{code: rand.Text(), expires: time.Now().Add(linkLifetime)}
}

// At is the link for a server's URL. The code is in the fragment, which no proxy logs and no link preview sends.
func (l *SignInLink) At(url string) string { return url + "/sign-in#" + l.code }

// redeem uses the link up, unless signIn fails.
func (l *SignInLink) redeem(code string, signIn func() error) error {
	refusal := fault.New(fault.Unauthenticated, "the link has been used, is over an hour old, or is from before the server's last start").
		Try("sign in with a token; the admin token is in admin.token in the server's data folder")
	if l == nil || subtle.ConstantTimeCompare([]byte(code), []byte(l.code)) != 1 {
		return refusal
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.used || time.Now().After(l.expires) {
		return refusal
	}
	err := signIn()
	l.used = err == nil
	return err
}
