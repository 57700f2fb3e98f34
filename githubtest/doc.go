// Package githubtest is the contract suite: one set of tests of what Madebook assumes about GitHub.
//
// It runs against the stand-in, or against a real scratch organisation when given credentials, as CONTRIBUTING.md
// describes. It has not been run against a real one.
package githubtest
