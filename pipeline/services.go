package pipeline

import (
	"errors"
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

// Service is a CI service other than GitHub Actions. Its definition is not read: only that it is there.
type Service struct {
	Name string
	// File is the definition that was found.
	File string

	// Each of these is separated by commas. Apps and contexts are patterns, in lower case.
	files, apps, contexts string
}

var services = []Service{
	{Name: "CircleCI", files: ".circleci/config.yml", apps: "circleci*", contexts: "ci/circleci*"},
	{
		Name: "Buildkite", files: ".buildkite/pipeline.yml,.buildkite/pipeline.yaml,buildkite.yml",
		apps: "buildkite*", contexts: "buildkite/*",
	},
	{Name: "Jenkins", files: "Jenkinsfile", apps: "*jenkins*", contexts: "*jenkins*"},
	{Name: "Travis CI", files: ".travis.yml", apps: "travis-ci*", contexts: "continuous-integration/travis-ci*,travis ci*"},
	{Name: "Azure Pipelines", files: "azure-pipelines.yml,azure-pipelines.yaml,.azure-pipelines.yml", apps: "azure-pipelines"},
	{Name: "GitLab CI", files: ".gitlab-ci.yml", apps: "gitlab*", contexts: "ci/gitlab*"},
	{Name: "Cirrus CI", files: ".cirrus.yml,.cirrus.star", apps: "cirrus-ci"},
	{Name: "AppVeyor", files: "appveyor.yml,.appveyor.yml", apps: "appveyor*", contexts: "continuous-integration/appveyor*"},
	{Name: "Drone", files: ".drone.yml,.drone.star,.drone.jsonnet", apps: "drone*", contexts: "continuous-integration/drone*"},
	{Name: "Woodpecker", files: ".woodpecker.yml,.woodpecker.yaml", contexts: "ci/woodpecker*"},
	{Name: "Semaphore", files: ".semaphore/semaphore.yml", apps: "semaphore*", contexts: "ci/semaphoreci*"},
	{Name: "Cloud Build", files: "cloudbuild.yaml,cloudbuild.yml", apps: "google-cloud-build"},
	{Name: "AWS CodeBuild", files: "buildspec.yml", contexts: "aws codebuild*"},
	{Name: "Bitrise", files: "bitrise.yml", apps: "bitrise*", contexts: "ci/bitrise*"},
	{Name: "Codemagic", files: "codemagic.yaml", apps: "codemagic*"},
	{Name: "TeamCity", files: ".teamcity/settings.kts", apps: "*teamcity*", contexts: "*teamcity*"},
}

func (a *analyser) findServices() []Service {
	var found []Service
	for _, service := range services {
		for name := range strings.SplitSeq(service.files, ",") {
			_, err := a.read(name)
			exists := err == nil || errors.Is(err, errTooLarge)
			if exists && service.File == "" {
				service.File = name
				found = append(found, service)
			}
		}
	}
	return found
}

// Posted reports whether a check run or a commit status is the service's, by its app's slug or creator's login, and its name.
// It recognises, and does not vouch: anyone with write access can post a status of any name.
func (s Service) Posted(poster, name string) bool {
	fits := func(patterns, text string) bool {
		return text != "" && slices.ContainsFunc(strings.Split(patterns, ","), func(pattern string) bool {
			return gate.Glob(pattern).Match(strings.ToLower(text))
		})
	}
	return fits(s.apps, strings.TrimSuffix(poster, "[bot]")) || fits(s.contexts, name)
}
