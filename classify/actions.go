package classify

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

// actionTable says what an action does, by its name in lower case and, after that, an input that it must have.
// The first row that fits decides. Actions that run a command given to them are followed instead.
var actionTable = []toolRow{
	{commands: `golangci/golangci-lint-action install-only=true, j178/prek-action install-only=true, astral-sh/ruff-action args=--version,
		github/codeql-action/init, github/codeql-action/upload-sarif, snyk/actions/setup, */oss-fuzz/*/build_fuzzers,
		google/clusterfuzzlite/actions/build_fuzzers, bufbuild/buf-action setup_only=true`},

	{kind: gate.Browser, off: `runtests=false`, commands: `cypress-io/github-action, chromaui/action, lost-pixel/lost-pixel,
		saucelabs/saucectl-run-action, percy/*`},
	{kind: gate.IntegrationTest, commands: `mobile-dev-inc/action-maestro-cloud, matt-ball/newman-action, schemathesis/action,
		*/molecule-action, */action-molecule, ansible-community/ansible-test-gh-action testing-type=integration,
		emulator-wtf/run-tests, plexsystems/container-structure-test-action`},
	{kind: gate.UnitTest, anySort: true, commands: `julia-actions/julia-runtest, r-lib/actions/check-r-package, php-actions/phpunit,
		actions-rs/tarpaulin, game-ci/unity-test-runner, matlab-actions/run-tests, artiomtr/jest-coverage-report-action,
		robherley/go-test-action, pavelzw/pytest-action, ros-tooling/action-ros-ci, ros-industrial/industrial_ci,
		ansible-community/ansible-test-gh-action testing-type=units, d3adb5/helm-unittest-action, threeal/ctest-action,
		sersoft-gmbh/xcodebuild-action action=*test, mxcl/xcodebuild action=test, lukka/run-cmake testpreset=?*,
		lukka/run-cmake workflowpreset=?*, ashutoshvarma/action-cmake-build run-test=true, bsfishy/meson-build action=test,
		lunarmodules/busted, skiptools/swift-android-action`},
	{kind: gate.TypeCheck, commands: `jakebailey/pyright-action, */mypy*, */*-mypy*, php-actions/phpstan, */phpstan*,
		psalm/*, */action-tsc`},
	{kind: gate.SecurityScan, commands: `github/codeql-action/analyze, actions/dependency-review-action, ossf/scorecard-action,
		aquasecurity/trivy-action, aquasecurity/tfsec*, anchore/scan-action, snyk/actions*, */semgrep*, */gitleaks*, */trufflehog*,
		*/govulncheck*, securego/gosec, */zizmor*, google/osv-scanner*, bridgecrewio/checkov-action, checkmarx/*, pypa/gh-action-pip-audit,
		*/bandit*, */*brakeman*, */audit-check, actions-rust-lang/audit, embarkstudios/cargo-deny-action, gitguardian/*, zaproxy/*,
		microsoft/devskim-action, microsoft/security-devops-action, docker/scout-action, dependency-check/*, pyupio/safety-action,
		*/oss-fuzz/*/run_fuzzers, google/clusterfuzzlite/actions/run_fuzzers, crytic/slither-action, crazy-max/ghaction-container-scan,
		symfonycorp/security-checker-action, veracode/*, fortify/*, jfrog/frogbot, sonatype-nexus-community/nancy*, tenable/terrascan*`},

	// These report on a pull request, or its title, and check no code.
	{commands: `*commitlint*, *commit-lint*, *pr-lint*, *pr-title*, *semantic-pull-request*, *conventional*, */setup-*, */*-setup,
		*/setup, */*-setup-*, */install-*, */*-install, */*-installer, */*-install-*, */*-toolchain, */toolchain`},
	{kind: gate.Lint, commands: `*/*lint*, pre-commit/action, j178/prek-action, */ruff-action, psf/black, isort/isort-action, */*flake8*,
		*/*shellcheck*, */action-sh-checker, */*clippy*, */rustfmt, */*rubocop*, standardrb/*, */*prettier*, crate-ci/typos,
		*/*codespell*, */*cspell*, */*misspell*, */*spellcheck*, check-spelling/*, errata-ai/vale-action, dominikh/staticcheck-action,
		*/*clang-format*, */*clang-tidy*, */*cppcheck*, dprint/check, */stylua-action, */luacheck, */*php-cs-fixer*, */*detekt*,
		bnjbvr/cargo-machete, bufbuild/buf-action, jetbrains/qodana-action, sonarsource/sonar*-scan-action,
		sonarsource/sonarcloud-github-action, */*editorconfig*, */*yaml-validate, */psscriptanalyzer*, trunk-io/trunk-action`},

	{kind: gate.Build, commands: `github/codeql-action/autobuild, goreleaser/goreleaser-action, pyo3/maturin-action,
		grafana/*k6*, codspeedhq/action, benchmark-action/*,
		julia-actions/julia-buildpkg, actions/jekyll-build-pages, hynek/build-and-inspect-python-package,
		*/lychee-action, */*link-check*, */latex-action`},

	// What may run anything, whatever else its name holds.
	{unknown: true, commands: `actions/github-script script=*exec.*, */*run-test*, */*test-and-*, */*/test, */*/tests`},

	{commands: `actions/*, */*cache*, */*upload*, */*download*, */*artifact*, */*login*, */*auth*, */*token*, */*credentials*,
		*/*checkout*, */*comment*, */*label*, */*slack*, */*notif*, */*discord*, */*release*, */*publish*, */*deploy*, */*report*,
		*/*summary*, */*annotat*, */*problem-matcher*, */*changed-files*, */*paths-filter*, */*disk-space*, */*free-disk*,
		*/harden-runner, */*cancel*, */*skip-duplicate*, */*wait-for*, */*wait-on*, */alls-green, */*auto-merge*, */*automerge*,
		*/*auto-approve*, */*auto-commit*, */create-pull-request, */ssh-agent, */*tmate*, */*coverage*, */*junit*, */*test-result*,
		codecov/*, coverallsapp/*, codacy/*, docker/metadata-action, ilammy/msvc-dev-cmd, subosito/flutter-action, jdx/mise-action,
		gradle/*, lukka/get-cmake, lukka/run-vcpkg, */*-setup/*, helm/kind-action, cachix/*, mozilla-actions/*, test-summary/*,
		*/*postgres*, */*mysql*, */*redis*, */*mongodb*, */*elasticsearch*, trunk-io/analytics-uploader, */*status-check*,
		*/actions-hugo, */actions-mdbook, */*gh-pages*`},
}

// reporterActions post the results of tests as a check run of their own.
var reporterActions = []gate.Glob{"*/test-reporter", "*/*junit-report*", "*/publish-unit-test-result*", "*/*surefire-report*"}

// PostsTestReport reports whether a step's "uses" names such an action.
func PostsTestReport(uses string) bool {
	name, _, _ := strings.Cut(strings.ToLower(uses), "@")
	return slices.ContainsFunc(reporterActions, func(action gate.Glob) bool { return action.Match(name) })
}
