package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v4"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/pkg/manifest"
)

const (
	configFlag   = "config"
	envPrefix    = "INJECTOR_"
	settingsHelp = `Every flag can also be a variable (--log-level is INJECTOR_LOG_LEVEL) or a key in
the --config file (log-level). A flag beats a variable, which beats the file.

Exit status: 0 fine, 1 a finding or failure, 2 wrong usage.`
)

// applySettings sets each flag that the command line left out from its
// variable or the config file, so commands only ever read their flags.
func applySettings(cmd *cobra.Command) error {
	if !takesSettings(cmd) {
		return nil
	}
	settings := viper.New()
	if err := settings.BindPFlag(configFlag, cmd.Flag(configFlag)); err != nil {
		return err
	}
	for _, name := range append(settingNames(cmd), configFlag) {
		if err := settings.BindEnv(name, envName(name)); err != nil {
			return err
		}
	}
	path := settings.GetString(configFlag)
	if path != "" {
		config, err := readConfig(path, allSettingNames(cmd.Root()))
		if err != nil {
			return err
		}
		if err := settings.MergeConfigMap(config); err != nil {
			return err
		}
	}
	for _, name := range settingNames(cmd) {
		flag := cmd.Flag(name)
		if flag.Changed || !settings.IsSet(name) {
			continue
		}
		if isForAnother(cmd.Root(), flag, settings.GetString(name)) {
			continue
		}
		if err := setFlag(flag, settings); err != nil {
			if os.Getenv(envName(name)) != "" {
				return fmt.Errorf("%s: %w", envName(name), err)
			}
			return fmt.Errorf("%s: %s: %w", path, name, err)
		}
	}
	return nil
}

// isForAnother reports whether a flag refuses a value that another command takes under the same
// name. Commands share their settings, and "output: wide" is for status and says nothing to inject.
func isForAnother(root *cobra.Command, flag *pflag.Flag, value string) bool {
	takes := func(flag *pflag.Flag) bool {
		checked, isChecked := flag.Value.(checkedString)
		return isChecked && len(checked.check(value)) == 0
	}
	if _, isChecked := flag.Value.(checkedString); !isChecked || takes(flag) {
		return false
	}
	found := false
	eachCommand(root, func(cmd *cobra.Command) {
		if other := cmd.LocalFlags().Lookup(flag.Name); other != nil && takes(other) {
			found = true
		}
	})
	return found
}

// takesSettings is false for the commands that must work with a broken config.
func takesSettings(cmd *cobra.Command) bool {
	for cmd.HasParent() && cmd.Parent().HasParent() {
		cmd = cmd.Parent()
	}
	return !slices.Contains([]string{"help", "version", "completion", cobra.ShellCompRequestCmd}, cmd.Name())
}

func envName(flag string) string {
	return envPrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func settingNames(cmd *cobra.Command) []string {
	var names []string
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "help" && flag.Name != configFlag {
			names = append(names, flag.Name)
		}
	})
	return names
}

// allSettingNames spans the commands, so that they can share one config file.
func allSettingNames(root *cobra.Command) []string {
	var names []string
	eachCommand(root, func(cmd *cobra.Command) {
		if cmd != root && takesSettings(cmd) {
			names = append(names, settingNames(cmd)...)
		}
	})
	return names
}

func setFlag(flag *pflag.Flag, settings *viper.Viper) error {
	flag.Changed = true
	items, isList := settings.Get(flag.Name).([]string)
	text := settings.GetString(flag.Name)
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		if !isList {
			items = splitList(text)
		}
		return list.Replace(items)
	}
	if isList {
		return errors.New("takes one value, not a list")
	}
	if err := flag.Value.Set(text); err != nil {
		return fmt.Errorf("invalid value %q: %w", text, err)
	}
	return nil
}

func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// readConfig gives each key's text or list of texts. Viper's own reader would
// accept unknown keys and respell values such as 1.10 and 010.
func readConfig(path string, known []string) (map[string]any, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := manifest.Parse(path, data)
	if err != nil {
		return nil, err
	}
	if documents := file.Documents(); len(documents) > 1 {
		return nil, fmt.Errorf("%s:%d: a second document begins here; put all settings in one", path, documents[1].Line())
	}
	// Empty documents, as after a header of comments, add nothing to the map.
	var nodes map[string]yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); len(nodes) == 0 && err == nil; {
		err = decoder.Decode(&nodes)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	config := map[string]any{}
	for key, node := range nodes {
		var items []string
		switch {
		case !slices.Contains(known, key):
			return nil, fmt.Errorf("%s:%d: unknown setting %q%s", path, node.Line, key, message.DidYouMean(key, known))
		case node.ShortTag() == "!!null":
		case node.Kind == yaml.ScalarNode:
			config[key] = node.Value
		case node.Decode(&items) == nil:
			config[key] = items
		default:
			return nil, fmt.Errorf("%s:%d: %s: expected a value or a list of values", path, node.Line, key)
		}
	}
	return config, nil
}
