package controller

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

func TestACacheIsNotTrustedAcrossAGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var watches watchHealth
		open := func(kind string) watch.Interface {
			opened, err := watches.track(kind, watch.NewFake(), nil)
			if err != nil {
				t.Fatal(err)
			}
			return opened
		}
		expect := func(when string, want bool) {
			if watches.AreCurrent(time.Now()) != want {
				t.Errorf("%s: current is %t", when, !want)
			}
		}
		open("pods").Stop()
		pods := open("pods")
		time.Sleep(time.Minute)
		expect("after a renewal", true)

		pods.Stop()
		time.Sleep(time.Minute)
		_, err := watches.track("pods", nil, errors.New("forbidden"))
		if err == nil {
			t.Error("the error was lost")
		}
		open("deployments")
		expect("while one kind fails", false)
		open("pods")
		expect("as it is watched again", false)
		time.Sleep(catchUp)
		expect("once it has caught up", true)
	})
}
