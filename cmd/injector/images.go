package main

import (
	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/registry"
)

// imageOptions say whether a command reads images, for the variables that templates extend and the entrypoints that they wrap.
type imageOptions struct {
	read       bool
	registries []string
	// judgesPods means that the command is about pods that run, to which an unknown image is no denial.
	judgesPods bool
}

func (o *imageOptions) bind(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.read, "read-images", false, "read images' variables and entrypoints, with your Docker credentials")
	bindImageRegistries(cmd, &o.registries, "those of the installation or the Helm values, else any")
}

func bindImageRegistries(cmd *cobra.Command, registries *[]string, byDefault string) {
	cmd.Flags().StringSliceVar(registries, "image-registries", nil, "`registries` whose images are read, each as "+registry.Syntax+" (default: "+byDefault+")")
}

// offline returns nil if no image is read, and nothing says that a server would read any.
func (o *imageOptions) offline() (podspec.Images, error) {
	registries, err := registry.Parse(o.registries)
	if err != nil {
		return nil, usageErrorf("--image-registries: %w", err)
	}
	switch {
	case o.read:
		return registry.New(registry.Options{Registries: registries, AnyHost: len(registries) == 0, Login: registry.DockerLogin}), nil
	case len(registries) > 0:
		return registry.Unread(registries), nil
	}
	return nil, nil
}

// asServer knows no more of images than a server with the installed registries would. So it
// predicts what pods get, and the pods of a cluster cannot send the user's machine to other hosts.
func (o *imageOptions) asServer(cmd *cobra.Command, installed []string) (podspec.Images, error) {
	if len(o.registries) > 0 {
		installed = o.registries
	}
	registries, err := registry.Parse(installed)
	if err != nil {
		return nil, usageErrorf("--image-registries: %w", err)
	}
	images := registry.Unread(registries)
	if o.read {
		images = registry.New(registry.Options{Registries: registries, Login: registry.DockerLogin})
	}
	if o.read && len(registries) == 0 {
		cmd.PrintErrln("warning: the server reads no images, as imageConfig.registries is empty; give --image-registries to see what it would do with some")
	}
	if o.judgesPods {
		return podspec.OrUnread(images), nil
	}
	return images, nil
}
