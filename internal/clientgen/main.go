// Clientgen runs genqlient, and makes what that writes fit to be a public Go API.
//
//	clientgen GENQLIENT_YAML
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/Khan/genqlient/generate"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: clientgen GENQLIENT_YAML")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(configPath string) error {
	config, err := generate.ReadAndValidateConfig(configPath)
	if err != nil {
		return err
	}
	schema, err := joinFiles(config.Schema)
	if err != nil {
		return err
	}
	defer os.Remove(schema) //nolint:errcheck // It is only a temporary file.
	config.Schema = generate.StringList{schema}
	files, err := generate.Generate(config)
	if err != nil {
		return err
	}
	source, err := polish(files[config.Generated])
	if err != nil {
		return err
	}
	return os.WriteFile(config.Generated, source, 0o644)
}

// joinFiles writes one temporary file. Given several, genqlient reads them in a random order, which moves the fields
// that one adds to a type of another.
func joinFiles(patterns []string) (path string, err error) {
	var joined []byte
	for _, pattern := range patterns {
		parts, _ := filepath.Glob(pattern)
		if len(parts) == 0 {
			return "", fmt.Errorf("%s matches no file", pattern)
		}
		for _, part := range parts {
			written, err := os.ReadFile(part)
			if err != nil {
				return "", err
			}
			joined = append(append(joined, written...), '\n')
		}
	}
	file, err := os.CreateTemp("", "schema-*.graphql")
	if err != nil {
		return "", err
	}
	_, err = file.Write(joined)
	return file.Name(), errors.Join(err, file.Close())
}
