package main

import (
	"context"

	"github.com/madebook/madebook/app/sandbox"
)

const (
	couponTests = `package coupons

func TestTakesTenPercentOff(t *testing.T) {
	require.Equal(t, 90, Apply("TEN", 100))
}
`
	expiryTest = `
func TestRefusesAnExpiredCoupon(t *testing.T) {
	require.Equal(t, 100, Apply("LAST-YEAR", 100))
}
`
	couponTestFile = "coupons/coupon_test.go"
)

func (d *demo) agentDeletesATest(ctx context.Context) error {
	d.heading("3. An agent deletes the test that it cannot make pass")
	d.say("In acme/checkout the policy asks only for unit tests, and they pass once that one is gone.")
	d.checkout.Push("faster-coupons", d.agent, sandbox.Files{
		"coupons/coupon.go": "package coupons // faster\n", couponTestFile: couponTests,
	})
	pull := d.checkout.Open(sandbox.Proposal{Author: d.agent, Branch: "faster-coupons", Title: "Look coupons up faster"})
	pull.Head().Run("CI", sandbox.Jobs{unitJob: sandbox.Success})
	run, err := awaitCheck(ctx, pull, sandbox.ActionRequired, "TestRefusesAnExpiredCoupon")
	if err != nil {
		return err
	}
	d.answer("action required", run.Title)
	for _, annotation := range run.Annotations {
		d.answer("on the diff", annotation.Path+": "+annotation.Message)
	}
	return nil
}
