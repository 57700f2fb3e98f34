package classify

import (
	"bytes"
	"slices"

	"github.com/madebook/madebook/gate"
)

// row gives a kind to names that hold one of its words. Words are separated by
// commas, and match in the plural too.
type row struct {
	kind  gate.Kind
	words string
	// vague words have other meanings, so the calling job or the workflow may correct them.
	vague bool
	// general words leave open what is tested or scanned, so the calling job or the workflow may say.
	general bool
	// weak words are no grounds in a name that also has a subject or a veto: "route coverage".
	weak bool
	// merges marks words that are no grounds as a job's whole name, unless the calling job or the workflow has one too.
	merges bool
}

// table is in order of rank: the first row with a word in the name wins. Where
// phrases overlap, the longest is read, so "type tests" holds no "tests".
var table = []row{
	{kind: gate.Browser, words: `playwright, cypress, selenium, puppeteer, browser, visual, screenshot`},
	{kind: gate.IntegrationTest, words: `e2e, end-to-end, integration, acceptance, contract test, end2end,
		rspec system, rspec feature`},
	{kind: gate.SecurityScan, words: `codeql, snyk, trivy, semgrep, sast, dependency review, security scan, gitleaks, trufflehog`},
	{kind: gate.SecurityScan, vague: true, words: `dependabot`},
	{kind: gate.Lint, words: `eslint, rubocop, clippy, prettier`},
	{kind: gate.Lint, vague: true, words: `lint, linter, linting, format, formatter, formatting, style`},
	{kind: gate.TypeCheck, words: `tsc, type check, mypy, type checking, type checker`},
	{kind: gate.UnitTest, words: `unit test, unit testing`},
	{kind: gate.UnitTest, general: true, words: `jest, vitest, pytest, rspec, xunit, nunit, go test`},

	// Other tools and phrases. They outrank only the bare words for a test.
	{kind: gate.Browser, words: `webdriver, webdriverio, wdio, testcafe, nightwatch, capybara, browserstack, saucelabs,
		chromatic, percy, vrt, backstopjs, applitools, codeceptjs, protractor, laravel dusk`},
	{kind: gate.IntegrationTest, words: `integ, itest, int test, it test, system test, test system, system spec,
		feature spec, functional, conformance, ui test, gui test, db test, database test, instrumentation test,
		instrumented test, connected test, emulator test, espresso, detox, behat, cucumber, testcontainers, kuttl,
		molecule, terratest, testacc, acc test, interop, third party test, downstream test, test downstream,
		ecosystem test, install test, test install, blackbox, bdd, scenario test, cluster test, device test,
		uiautomator, xcuitest, appium, newman, schemathesis, robot framework, envtest`},
	{kind: gate.SecurityScan, words: `security audit, security check, security analysis, security scanning, code scanning,
		vulnerability, vulnerabilities, vuln, vulncheck, govulncheck, gosec, bandit, brakeman, grype, anchore, osv, zizmor,
		scorecard, checkov, tfsec, kics, terrascan, devskim, checkmarx, veracode, fortify, coverity, gitguardian, ggshield,
		socket security, secret scan, secret scanning, secrets scan, detect secrets, secret detection, owasp, dast, zap scan,
		cargo audit, cargo deny, npm audit, yarn audit, pnpm audit, pip audit, bundle audit, bundler audit, composer audit,
		dependency audit, audit dependencies, dependency scan, image scan, container scan, docker scan, scan image,
		docker scout, rustsec, flawfinder, njsscan, sobelow, snyk test, security scanner, security test, security testing,
		deps audit, audit deps, audit ci, advisories, cve, secretlint, talisman, kubescape, kubesec, dockle, clair,
		black duck, whitesource, sonatype scan, frogbot, wiz scan, aikido, opengrep, horusec, mobsf, mobsfscan,
		fuzz, fuzzing, fuzzer, cifuzz, clusterfuzzlite`},
	{kind: gate.Lint, words: `fmt, gofmt, gofumpt, goimports, rustfmt, shfmt, nixfmt, scalafmt, ktfmt, yamlfmt, oxfmt, treefmt, dprint,
		golangci, vet, govet, staticcheck, ruff, flake8, pyflakes, pycodestyle, pep8, black, isort, pylint, oxlint, biome,
		pre-commit, prek, shellcheck, clang-tidy, cppcheck, iwyu, checkstyle, spotless, spotbugs, pmd, detekt, ktlint, tflint, tslint,
		phpcs, cs-fixer, codesniffer, coding standard, coding guideline, codestyle, pint, rector, standardrb, credo, swiftformat, stylua,
		luacheck, knip, vale, typos, codespell, cspell, misspell, spelling, spell check, static analysis, static check,
		static code analysis, code quality, hlint, lintr, megalinter, superlinter, editorconfig, stylecheck, formatcheck, checkformat,
		sonar, sonarcloud, sonarqube, codacy, deepsource, qodana, codefactor, composer normalize, cargo sort, cargo machete, udeps,
		unused dependencies, dead code, autofix, circular dependency, syntax check, check syntax, yapf, swiftlint, taplo, psscriptanalyzer,
		circular dependencies, code check, code analysis, quality check, code standard, php cs, phpmd, twigcs, deptrac, depcheck, deptry,
		vulture, pydocstyle, docformatter, autopep8, pyupgrade, scalafix, scalastyle, errorprone, errcheck, revive, deadcode,
		uncrustify, astyle, clazy, fourmolu, ormolu, csharpier, inspectcode, buildifier, kubeconform, kubeval, spectral,
		dart analyze, flutter analyze, terraform validate, validate terraform, yaml validate, validate yaml, validate json, whitespace,
		spellchecker, spell checking, lintcheck`},
	{kind: gate.TypeCheck, words: `pyright, basedpyright, pyre, pyrefly, pytype, sorbet, steep, dialyzer, phpstan,
		psalm, tsd, tsgo, flow check, svelte-check, check type, test type, type test, typing test, typings test,
		typescript check, check typescript, ts check, attw, stubtest, are the types wrong, tstyche,
		typescript compiler, typescript type, test typescript type, type coverage, typing check, check typing,
		static typing, dts test, test dts, phan, larastan`},
	{kind: gate.UnitTest, words: `unit, doctest, miri, R CMD check`},
	{kind: gate.UnitTest, general: true, words: `phpunit, junit, minitest, mocha, jasmine, ctest, gtest, nextest,
		gotestsum, xctest, exunit, testthat, pester, testng, kotest, scalatest, googletest, eunit, busted, nosetests`},

	{kind: gate.TypeCheck, vague: true, weak: true, words: `types, typing`},
	{kind: gate.UnitTest, vague: true, general: true, words: `spec, test, testing, test suite, runtest, build test, tox,
		asan, tsan, ubsan, msan, sanitizer, valgrind, race detector, testlinux, testmacos, testwindows`},
	// A job called only "coverage" often just merges what other jobs measured.
	{kind: gate.UnitTest, vague: true, general: true, weak: true, merges: true, words: `coverage`},
	{kind: gate.SecurityScan, vague: true, general: true, words: `security, audit, scan, scanning`},
}

// browsers turn a bare word for a test into a browser test: "test (firefox)".
const browsers = `chrome, chromium, firefox, webkit, safari`

// outright are whole job names that hold in any workflow. Its name can only say which tests they run.
var outright = []string{"test", "lint"}

// veto cancels the keywords in its own clause: "Upload test logs" is no test, while "Test and upload" is.
// Nor does a name take from its workflow a kind that it vetoes. Matrix values veto next to nothing.
type veto struct {
	words string
	why   string
	// only limits the veto to these kinds, and onlyVague to vague rows.
	only      []gate.Kind
	onlyVague bool
	where     position
	// elsewhere is the word's role where it is no veto.
	elsewhere role
	// inherited vetoes also cancel vague keywords from the calling job or the workflow.
	inherited bool
}

// position is where in a clause a word must stand to be a veto.
type position int

const (
	anywhere position = iota
	// evenInMatrix is the only position that reaches into brackets.
	evenInMatrix
	first
	firstOrLast
	// unversioned is firstOrLast, except in "build (3.13)": GitHub's starter workflows call their test job that.
	unversioned
	notAfterTest
)

// applies reports whether the veto holds where it stands: length words from word i.
func (v *veto) applies(name text, i, length int) bool {
	switch at := name.words[i]; {
	case at.bracketed:
		return v.where == evenInMatrix
	case v.where == unversioned && i == 0 && name.isNumber(length) && name.words[length].bracketed:
		return false
	case at.opens || v.where == anywhere || v.where == evenInMatrix:
		return true
	case v.where == notAfterTest:
		before := name.letters[:at.start]
		return !bytes.HasSuffix(before, []byte("test")) && !bytes.HasSuffix(before, []byte("tests"))
	default:
		return v.where != first && name.endsClause(i+length-1)
	}
}

func (v *veto) cancels(r *row) bool {
	strongEnough := !v.onlyVague || r.vague
	return v.concerns(r.kind) && strongEnough
}

func (v *veto) concerns(kind gate.Kind) bool { return v.only == nil || slices.Contains(v.only, kind) }

const assists = "it only prepares, publishes or comments"

var tests = []gate.Kind{gate.Browser, gate.IntegrationTest, gate.UnitTest}

var vetoes = []veto{
	{why: "it checks no code", inherited: true, words: `auto-merge, auto approve, labeler, labeller, pr title,
		pr name, pull request title, pr description, pr body, pr lint, lint pr, lint pull request, commit message,
		commit msg, commit lint, lint commit, commit format, conventional commit, semantic pr, semantic pull request,
		branch name, backport, stale, triage, welcome, cla, dco, license, licence, licensing, fossa, commitlint,
		gitlint, commit linter, commit linting, commit style, commit check, check commit, pr linter,
		pull request lint, pull request linter, pr format, pr template, pr quality, pr size, lint branch, signoff,
		copyright, ok to test, safe to test, dependabot pr, dependabot automation, dependabot metadata,
		dependabot reviewer, dependabot config`},
	{why: assists, words: `upload, publish, deploy, comment, notify, slack, label, title,
		changelog, changeset, release note, approve, approval, authorize, authorise, prepare, prep, setup, set up, cleanup, clean up,
		teardown, tear down, discover, matrix, check changes, check for changes, check changed, diff check, check diff,
		file changes, test changes, e2e changes, path filter, paths filter, skip, should run, trigger, dispatch, cancel,
		summary, badge, codecov, coveralls, sbom, baseline, rerun, pre job, precheck, preflight,
		announce, event file, permission check, check permission, go mod, toc,
		security review, human review, code review`},
	{why: assists, where: first, words: `changes, changed, changed files, generate, gen, collect, find, get, fetch, download, determine,
		detect, decide, compute, calculate, define, select, resolve, set, create, make matrix, update, bump, sync,
		post, send, push, save, store, cache, warm, seed, provision, start, stop, wait, delete, remove, destroy, clean, install,
		release, package, bundle, configure, filter, record, apply, fix, add, assign, close, promote, tag, sign,
		copy, process, parse, extract, convert, archive, regenerate, refresh, reset,
		enable, disable, initialize, initialise, identify, choose, gather, retry, restore, pull image, print, show, summarize, summarise,
		vercel`},
	{why: assists, where: firstOrLast, words: `merge, combine, aggregate, discovery, split, list, plan, init`},
	{why: assists, where: firstOrLast, only: tests, words: `log, timing, metadata, config,
		deps, dependencies, image, binaries, fixture, environment, env, finish, preview, vars, variable, selection, selector,
		splitter, duration, stats, metrics, infra, infrastructure, builder, prebuild`},
	// Test reporters call their check runs "Test Results", and those carry the counts.
	{why: assists, where: notAfterTest, words: `report, result`},
	{why: "it builds tests and runs none", only: tests, words: `build test image, build test app, build test binary,
		build test binaries, build test container, build test docker, build test artifact, build tests, test build,
		test compile, test compilation, compile test, compilation test, test release, test package, test generate,
		test generation`},
	{why: "it builds tests and runs none", where: evenInMatrix, only: tests, words: `build only, compile only, no run, cross build,
		cross compile, cross compilation`},
	{why: "it builds tests and runs none", where: unversioned, only: tests, elsewhere: plainWord, words: `build`},
	{why: "it builds tests and runs none", where: firstOrLast, only: tests, elsewhere: plainWord, words: `compile, building`},
	{why: "it reads code and runs none", where: first, only: tests, elsewhere: plainWord, words: `analyze, analyse, cargo check`},
	{why: "it builds a fuzzer and runs none", words: `build fuzz, build fuzzer, compile fuzz, compile fuzzer,
		fuzz build, fuzzer build, check fuzz, fuzz check, fuzz target`},
	{why: "these are not unit tests", only: []gate.Kind{gate.UnitTest}, onlyVague: true, inherited: true, words: `benchmark,
		bench, perf, performance, load test, stress, mutation, docker, dockerfile, helm, chart, packaging, installer,
		deployment, link, size, openapi, swagger, api spec, rpm, pypi, testpypi, docs, doc, documentation, website,
		example, sample, lighthouse, a11y, accessibility, published, wheel, sdist, translation, locale, i18n, eval,
		deb, debian package, flatpak, snapcraft, appimage, homebrew, formula, nix, goreleaser, devcontainer, tarball,
		release script, release process, docker image, container image, reproducible, reproducibility, codspeed, k6,
		javadoc, rustdoc, go generate, readme, man page, config check, check config, semver, abi, api compatibility,
		smoke, installation, upgrade, migration, live test, pact, phar, guide, tutorial`},
	{why: "it may only check types", only: []gate.Kind{gate.UnitTest}, onlyVague: true, words: `typescript, ts, type`},
	{why: "it makes types and checks none", only: []gate.Kind{gate.TypeCheck}, onlyVague: true, words: `generated, generation, codegen`},
}

// otherSenses are phrases in which a keyword or a veto means something else.
const otherSenses = `visual studio, visual basic, visual c, test flight, file browser, file format, wire format,
	unit file, content type, mime type, issue type, build type, integration branch, spec file, spec kit, audit log,
	typing extensions, build scan, port scan, security policy, spring security, security group, no test, without test,
	skip test, test data, test util, test helper, pre-commit autoupdate, browser extension, chrome extension,
	firefox extension, browser bundle, visual editor, slack integration, jira integration, linear integration,
	ci integration, systemd unit, validate spec, spec validation, api coverage, doc coverage, docstring coverage,
	documentation coverage, format string, output format`

// plainWords say nothing of what a job does, so a name made of them takes its workflow's kind.
const plainWords = `run, running, check, job, main, default, all, full, basic, quick, fast, slow, verify, validate,
	validation, analysis, scanner, execute, on, with, for, the, in, of, against, using, version, latest, stable, beta,
	nightly, head, oldest, lowest, highest, min, minimum, minimal, lts, current, debug, shard, group, part, suite,
	code, source, project, core, backend, frontend, server, client, app, lib, library, workspace, pr, pull request,
	os, call, workflow, action, github, native, static, shared, required, dev, development, legacy, supported, locked,
	unstable, experimental, canary, next, other, extra, chunk, partition, batch, parallel`

// ciWords mark a project's main workflow, whatever else its name holds: "Acme CI".
const ciWords = `ci, cicd, continuous integration`

// platforms start the names of matrix jobs, which take their workflow's kind whatever follows.
const platforms = `linux, ubuntu, debian, fedora, alpine, centos, macos, mac, osx, darwin, windows, win, freebsd,
	openbsd, netbsd, unix, ios, android, arm, amd, aarch, wasm, js, javascript, csharp, cpp, tvos, watchos, visionos,
	rust, cargo, kotlin, scala, gradle, maven, dotnet, net, swift, xcode, dart, flutter, ghc, gcc, clang, msvc, mingw,
	msys, cmake, meson, bazel`

// databases are platforms too. A test job named for one, "postgres (17)", runs integration tests.
const databases = `postgres, postgresql, pg, pgsql, mysql, mariadb, sqlite, mssql, sqlserver, redis, mongodb`

// runtimes are platforms for which CI has a job per version in order to run the tests, not to compile.
const runtimes = `python, py, cpython, pypy, django, ruby, jruby, truffleruby, rails, php, laravel, symfony, node, nodejs, deno, bun,
	elixir, otp, erlang, julia, perl, go, golang, java, jdk, openjdk, jvm`
