package main

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/server/datadir"
)

func connect() (*client.Client, error) {
	api, _, err := findServer()
	return api, err
}

func findServer() (api *client.Client, token string, err error) {
	url, token, err := findAddress()
	if err == nil {
		api, err = newClient(url, token, usualFolder())
	}
	return api, token, err
}

// usualFolder is empty when there is no default data folder.
func usualFolder() datadir.Dir {
	path, _ := datadir.Default()
	return datadir.Dir(path)
}

// findAddress reads INTERLOCK_URL and INTERLOCK_TOKEN. What they leave unsaid comes from the data folder.
func findAddress() (url, token string, err error) {
	url, token = strings.TrimSpace(os.Getenv("INTERLOCK_URL")), strings.TrimSpace(os.Getenv("INTERLOCK_TOKEN"))
	if url != "" && token != "" {
		return url, token, nil
	}
	dir, localURL, err := localServer()
	switch {
	case url != "":
		if err := checkIsLocal(url, localURL); err != nil {
			return "", "", err
		}
	case err != nil:
		return "", "", err
	}
	if token == "" {
		if token, err = dir.ReadAdminToken(); err != nil {
			return "", "", fault.New(fault.Unauthenticated, "INTERLOCK_TOKEN is not set, and the admin token cannot be read: %v", err).
				Try("set INTERLOCK_TOKEN")
		}
	}
	return localURL, token, nil
}

// localServer returns the data folder, and the URL of the server that runs on it.
func localServer() (datadir.Dir, string, error) {
	const hint = "start one with: interlock serve; or set INTERLOCK_DATA, or INTERLOCK_URL and INTERLOCK_TOKEN"
	path, err := datadir.Default()
	if err != nil {
		return "", "", fault.New(fault.Unavailable, "INTERLOCK_URL is not set, and there is no data folder: %v", err).Try(hint)
	}
	dir := datadir.Dir(path)
	url, err := dir.ReadURL()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", "", fault.New(fault.Unavailable, "no server is running on the data folder %s", path).Try(hint)
	case err != nil:
		return "", "", fault.New(fault.Unavailable, "the data folder does not say where its server is: %v", err).Try(hint)
	}
	return dir, url, nil
}

// checkIsLocal keeps the data folder's admin token from being sent to any server but its own.
func checkIsLocal(url, localURL string) error {
	asked, err := client.New(url, "")
	if err != nil {
		return err
	}
	refusal := fault.New(fault.Unauthenticated, "INTERLOCK_URL is %s, and INTERLOCK_TOKEN is not set", asked.URL())
	switch {
	case localURL == "":
		return refusal.Try("set INTERLOCK_TOKEN; an admin makes one with: interlock token create NAME --role developer")
	case asked.URL() != strings.TrimSuffix(localURL, "/"):
		return refusal.Try("set INTERLOCK_TOKEN, or unset INTERLOCK_URL: the data folder's admin token is sent only to %s", localURL)
	}
	return nil
}
