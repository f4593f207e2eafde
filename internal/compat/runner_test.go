package compat

import (
	"reflect"
	"testing"

	"github.com/interlock-mq/interlock/domain/work"
)

func TestBaselineOfTheRunnerProtocol(t *testing.T) {
	protocol := Listing{}
	protocol.Add("paths", work.ClaimPath, work.RenewPath, work.WatchPath, work.OutputPath, work.ReportPath, work.ReleasePath, work.ObjectsPath, work.ExtrasPath)
	listJSON(protocol, "call", reflect.TypeFor[work.Call]())
	listJSON(protocol, "reply", reflect.TypeFor[work.Reply]())
	Check(t, "baseline/runner.txt", protocol.String(), JudgeListings)
}
