package command

import (
	"slices"
	"strings"
	"testing"
)

type files map[string]string

func (f files) reader() *Reader {
	return NewReader(func(name string) ([]byte, bool) {
		text, found := f[name]
		return []byte(text), found
	})
}

// outcome writes runs in short: "?" for unknown, "~" after a guess, "?" after a doubt, and ":" before a flaw.
func outcome(runs []Run) string {
	var words []string
	for _, run := range runs {
		word := strings.TrimSuffix(string(run.Kind), "_test")
		if run.Also != "" {
			word += "+" + strings.TrimSuffix(string(run.Also), "_test")
		}
		if run.Guessed {
			word += "~"
		}
		if run.Uncertain || run.Kind == "" {
			word += "?"
		}
		if run.Flaw != "" {
			word += ":" + string(run.Flaw)
		}
		words = append(words, word)
	}
	return strings.Join(slices.Compact(words), " ")
}

func expect(t *testing.T, tree files, shell string, cases map[string]string) {
	t.Helper()
	t.Parallel()
	for script, want := range cases {
		if got := outcome(tree.reader().Follow(Script{Text: script, Shell: shell})); got != want {
			t.Errorf("%q is %q, want %q", script, got, want)
		}
	}
}

func TestTools(t *testing.T) {
	expect(t, files{"pom.xml": "<project><build><defaultGoal>clean verify checkstyle:check</defaultGoal></build></project>"}, "", map[string]string{
		"echo go test && ls":                                 "",
		"go build -tags test ./...":                          "build",
		"dart run test":                                      "unit",
		"dart run coverage:test_with_coverage":               "unit",
		"go -C api test ./...":                               "unit",
		"go test -c ./...":                                   "unit:switched_off",
		"go test -run='^$' ./...":                            "unit:switched_off",
		"go test -run TestWriteGoldenFiles":                  "unit?",
		"go test -fuzz=Parse":                                "security_scan",
		"go test -tags=integration ./...":                    "unit integration",
		"go test ./e2e/...":                                  "integration",
		"go install example.com/gotestsum@v1":                "",
		"go run example.com/cmd/golangci-lint/v2@v2 run":     "lint",
		"cargo +nightly test --features e2e --no-run":        "unit:switched_off integration:switched_off",
		"cargo build --features test":                        "build",
		"./mvnw -B verify":                                   "unit",
		"mvn install -DskipTests":                            "unit:switched_off",
		"mvn install -DskipTests=false":                      "unit",
		"mvn verify -Dmaven.test.failure.ignore":             "unit:swallowed",
		"MAVEN_ARGS=-DskipTests mvn package":                 "unit:switched_off",
		"mvn -B":                                             "unit lint",
		"./gradlew :app:lintDebug :app:testDebugUnitTest":    "lint unit",
		"./gradlew build -x test":                            "unit:switched_off",
		"./gradlew test -x test":                             "",
		"./gradlew checkstyleTest compileTestJava":           "lint build",
		"./gradlew connectedCheck":                           "integration",
		"xcodebuild -scheme test build":                      "build",
		"xcodebuild -scheme App clean test":                  "unit",
		"sbt ';compile;core/test'":                           "build unit",
		"bin/rails db:prepare test":                          "unit",
		"cmake --build out && ctest --test-dir out":          "build unit",
		"dotnet test src/App.IntegrationTests":               "integration",
		"pytest --version":                                   "",
		"pytest --ignore tests/e2e -m 'not integration'":     "unit",
		"pytest tests/benchmarks":                            "build",
		"python3.13 -W error -m coverage run -m pytest":      "unit",
		"python manage.py test":                              "unit",
		"uv run --with pytest python tool.py":                "?",
		"uv run --group test --frozen pytest tests":          "unit",
		"sudo -E apt-get install shellcheck":                 "",
		"xvfb-run -a npx --yes playwright test":              "browser",
		"npx playwright install":                             "",
		"timeout 10m php -d memory_limit=1G vendor/bin/pest": "unit",
		"docker compose run --rm web bundle exec rspec":      "unit",
		"docker run -v a:b node sh -c 'npx jest || true'":    "unit:swallowed",
		"$PYTHON -m mypy .":                                  "type_check",
		"python runtests.py":                                 "unit~",
		"poetry run $WHAT":                                   "?",
		"./mystery":                                          "?",
	})
}

func TestToolsThatOnlyLookLikeTests(t *testing.T) {
	expect(t, nil, "", map[string]string{
		"corepack enable && corepack prepare pnpm@9 --activate": "",
		"corepack pnpm exec jest":                               "unit",
		"locust -f tests/load.py":                               "build",
		"nvcc test.cu":                                          "build",
		"vitest run --typecheck.only":                           "type_check",
		"tox exec -e py313 -- mypy src":                         "type_check",
		"dotenv -c test -- jest":                                "unit",
		"go test -run '' ./...":                                 "unit",
		"bundle exec rake pact:verify":                          "integration",
	})
}

func TestMavenProfilesThatSkipTests(t *testing.T) {
	expect(t, files{"pom.xml": `<?xml version="1.0" encoding="ISO-8859-1"?><project><profiles>
		<profile><id>fast</id><properties><maven.test.skip>true</maven.test.skip></properties></profile>
		<profile><id>ship</id><properties><skipTests> true </skipTests></properties></profile>
		<profile><id>full</id><properties><skipTests>false</skipTests></properties></profile>
	</profiles></project>`}, "", map[string]string{
		"mvn package":                          "unit",
		"mvn -Pfull package":                   "unit",
		"mvn -Pdocs,fast package":              "unit:switched_off",
		"mvn -P ship verify":                   "unit:switched_off",
		"mvn -P '!ship' verify":                "unit",
		"mvn -Pship -DskipTests=false install": "unit",
	})
}

func TestTasksThatOnlySetVariablesOrCallOthers(t *testing.T) {
	expect(t, files{
		"Makefile": "test-account:\n\t$(eval RUNNER=pytest)\nall: test-account\n\t$(RUNNER)\n",
		"justfile": "self := quote(just_executable())\na:\n  {{self}} b\nb:\n  {{ just_executable() }} c\nc:\n  mypy\n",
	}, "", map[string]string{"make test-account": "", "make all": "unit", "just a": "type_check"})
}

func TestWhetherAFailureFailsTheStep(t *testing.T) {
	expect(t, nil, "", map[string]string{
		"pytest\necho done":                                    "unit",
		"pytest || true":                                       "unit:swallowed",
		"(cd a && pytest) || echo failed":                      "unit:swallowed",
		"pytest || exit 0":                                     "unit:swallowed",
		"pytest || { cat log; exit 1; }":                       "unit",
		"pytest || [ $? = 5 ]":                                 "unit",
		"pytest || pytest --lf":                                "unit:swallowed unit",
		"pytest || failed=1\nexit $failed":                     "unit",
		"pytest || failed=1\necho $failed":                     "unit:swallowed",
		"die() { exit 1; }\npytest || die":                     "unit",
		"pytest && echo ok":                                    "unit",
		"pytest && echo ok\necho done":                         "unit:swallowed",
		"! pytest":                                             "unit:swallowed",
		"set +e\npytest\necho done":                            "unit:swallowed",
		"set +e\npytest\nrc=$?\nls\nexit $rc":                  "unit",
		"trap 'exit 0' EXIT\npytest":                           "unit:swallowed",
		"pytest | tee log":                                     "unit:piped",
		"set -o pipefail\npytest | tee log":                    "unit",
		"pytest | tee log\nexit ${PIPESTATUS[0]}":              "unit",
		"go test -json ./... | tparse":                         "unit",
		"pytest &\nwait":                                       "unit:swallowed",
		"pytest &\nwait $!":                                    "unit",
		"./test-server &\nsleep 1":                             "",
		"out=$(pytest)":                                        "unit",
		"echo \"$(pytest)\"":                                   "unit:swallowed",
		"if pytest; then echo ok; fi":                          "unit:swallowed",
		"if ! pytest; then exit 1; fi":                         "unit",
		"for i in 1 2; do pytest && exit 0; done\nexit 1":      "unit",
		"for i in 1 2; do pytest && break; sleep 1; done\nls":  "unit:swallowed",
		"run() { \"$@\"; }\nrun pytest":                        "unit",
		"helper() { pytest; }":                                 "",
		"exit 0\npytest":                                       "",
		"# pytest":                                             "",
		"if false; then pytest; fi":                            "",
		"if [ \"$CI\" = true ]; then pytest; fi":               "unit",
		"if [ -n \"$OTHER\" ]; then pytest; fi":                "unit?",
		"[[ -f a ]] && pytest":                                 "unit?",
		"if [ -f a ]; then pytest -x; else pytest; fi":         "unit",
		"if [ -f a ]; then exit 1; fi\npytest":                 "unit",
		"if git diff --quiet; then exit 0; fi\npytest":         "build:swallowed unit?",
		"case b in a) pytest;; b|c) mypy .;; *) exit 1;; esac": "type_check",
	})
}

func TestBashByNameHasPipefail(t *testing.T) {
	expect(t, nil, "bash", map[string]string{"pytest | tee log": "unit"})
}

func TestPowerShellLooksOnlyAtTheLastProgram(t *testing.T) {
	expect(t, nil, "pwsh", map[string]string{
		"$out = Join-Path a b\ndotnet test `\n -c Release | Out-File log\nWrite-Host done": "unit",
		"dotnet test\ndotnet pack":                                "unit:swallowed build",
		"dotnet test\nif ($LASTEXITCODE) { exit 1 }\ndotnet pack": "unit build",
		".\\gradlew.bat check":                                    "unit",
	})
}

func TestScriptsInTheRepository(t *testing.T) {
	expect(t, files{
		"ci/all.sh":    "#!/bin/bash\r\nset -euo pipefail\r\ncd \"$(dirname \"$0\")/..\"\r\n. ci/lib.sh\r\ncheck \"$@\"\r\n",
		"ci/lib.sh":    "check() { case $1 in style) ruff check;; *) pytest;; esac; }\n",
		"ci/loose.sh":  "#!/bin/sh\npytest\necho done\n",
		"ci/loop.sh":   "#!/bin/sh -e\nci/loop.sh\npytest\n",
		"bin/rspec":    "#!/usr/bin/env ruby\nload 'rspec'\n",
		"scripts/test": "#!/bin/sh\necho skipped\n",
	}, "", map[string]string{
		"ci/all.sh style":     "lint",
		"./ci/all.sh":         "unit",
		"ci/loose.sh":         "unit:swallowed",
		"bash -e ci/loose.sh": "unit",
		"ci/loop.sh":          "unit",
		"bin/rspec":           "unit",
		"scripts/test":        "",
		"../outside/test.sh":  "unit~",
	})
}

func TestMake(t *testing.T) {
	expect(t, files{
		"Makefile": `include tools.mk
GO ?= go
FLAGS := -race \
	-count=1
define run
	$(GO) $(1) $(FLAGS) ./...
endef
all: lint test
test: ; $(call run,test)
lint: bin/golangci-lint
	@$(GOLANGCI_LINT) run
bin/golangci-lint:
	curl -O https://example.com/install
quiet:
	-$(GO) test
e2e-%:
	$(MAKE) -C web $*
choose:
ifeq ($(MODE),types)
	mypy .
else
	$(GO) vet
endif
loop: loop
	$(MAKE) loop
`,
		"tools.mk":     "GOLANGCI_LINT = $(shell find-it)\n",
		"web/Makefile": "run:\n\tnpx jest\n",
	}, "", map[string]string{
		"make":                     "build lint unit",
		"make -j 4 test":           "unit",
		"make test GO=echo":        "",
		"make -i test":             "unit:swallowed",
		"make -n test":             "",
		"make quiet":               "unit:swallowed",
		"make e2e-run":             "integration",
		"make choose":              "lint",
		"MODE=types make choose":   "type_check",
		"make loop":                "",
		"make -C generated check":  "unit~",
		"make -C generated deploy": "?",
	})
}

func TestPackageScripts(t *testing.T) {
	expect(t, files{
		"package.json": "\uFEFF" + `{"scripts": {"pretest": "eslint .", "test": "jest", "check:types": "tsc", "check:e2e": "vitest",
			"all": "run-s check:*", "both": "concurrently npm:check:types 'npx mocha'", "ci": "turbo run build test", "noop": "echo ok"}}`,
		"web/package.json": `{"scripts": {"test": "node test/run.js"}}`,
		"composer.json":    `{"scripts": {"qa": ["@putenv A=1", "@cs", "@php vendor/bin/phpunit"], "cs": "phpcs", "ci": "@qa"}}`,
	}, "", map[string]string{
		"npm ci":                        "",
		"npm t":                         "lint unit",
		"npm test -- --listTests":       "lint unit:switched_off",
		"pnpm all":                      "integration type_check",
		"yarn both":                     "type_check unit",
		"yarn ci":                       "? unit~",
		"yarn noop":                     "",
		"yarn vitest":                   "unit",
		"npm run absent --if-present":   "",
		"npm --prefix web test":         "unit~",
		"pnpm -r --filter api run lint": "lint~",
		"composer install":              "",
		"composer ci":                   "lint unit",
		"composer qa":                   "lint unit",
	})
}

func TestARunnerThatIsToldToCarryOn(t *testing.T) {
	t.Parallel()
	lenient := files{"Rakefile": "RSpec::Core::RakeTask.new do |task|\n  task.fail_on_error = false\nend\n"}.reader()
	for name, runs := range map[string][]Run{
		"Rake":  lenient.Follow(Script{Text: "rake spec"}),
		"retry": lenient.Action("acme/retry@v1", map[string]string{"command": "pytest", "continue_on_error": "true"}, Script{}),
	} {
		if got := outcome(runs); got != "unit:swallowed" {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func TestOtherTaskRunners(t *testing.T) {
	expect(t, files{
		"tox.ini": "[tox]\nenvlist = py{312,313}, style\n[base]\nrun = pytest {posargs:tests}\n[testenv]\ncommands =\n" +
			"    !quick: {[base]run}\n    quick: - pytest\n[testenv:{style,fix}]\ncommands = flake8\n",
		"toml/pyproject.toml": "[tool.tox.env.types]\ncommands = [['mypy', 'src']]\n[tool.poe.tasks]\nall = ['a']\na = {cmd = 'pytest'}\n" +
			"[tool.hatch.envs.qa.scripts]\ncheck = ['ruff check', '- pytest']\n",
		"noxfile.py": "def shared(session):\n    session.run('python', '-m', 'pytest', *session.posargs, env={'A': 'e2e'})\n\n" +
			"@nox.session(python=['3.13'], name='all-of-it')\ndef everything(session):\n    shared(session)\n",
		"Rakefile": "RSpec::Core::RakeTask.new(:examples)\nnamespace :qa do\n  task :style do\n    sh 'rubocop'\n  end\nend\n" +
			"task default: %i[examples qa:style]\n",
		"justfile":     "tool := 'cargo'\nci: (go 'clippy') && (go 'test')\n\ngo what *rest:\n    @{{ tool }} {{what}} {{rest}}\n",
		"Taskfile.yml": "tasks:\n  ci: {deps: [vet], cmds: [{task: soft}, 'go test {{.CLI_ARGS}}']}\n  vet: go vet\n  soft: {cmds: [mypy], ignore_error: true}\n",
		"build.cake": `Task("Check").Does(() => { DotNetTest("a.sln"); }); Task("Pack").Does(() => {});
			Task("Default").IsDependentOn("Check");`,
		".pre-commit-config.yaml": "repos: [{hooks: [{id: mypy}, {id: slow, entry: pytest, stages: [manual]}]}]",
	}, "", map[string]string{
		"tox":                           "unit lint",
		"python -m tox -e py-quick":     "unit:swallowed",
		"tox -e py -- tests/e2e":        "integration",
		"tox -e style --notest":         "",
		"cd toml && tox -e types":       "type_check",
		"cd toml && poe all":            "unit",
		"cd toml && hatch run qa:check": "lint unit:swallowed",
		"nox -s all-of-it-3.13":         "unit",
		"bundle exec rake":              "unit lint",
		"rake spec":                     "unit~",
		"just":                          "lint unit",
		"just go test --no-run":         "unit:switched_off",
		"task ci":                       "lint type_check:swallowed unit",
		"dotnet cake":                   "unit",
		"dotnet cake --target=Pack":     "?",
		"pre-commit run --all-files":    "lint type_check",
		"SKIP=mypy pre-commit run":      "lint",
	})
}

func TestWhatIsPastALimitIsUnknown(t *testing.T) {
	doubling := "a=x\n" + strings.Repeat("a=$a$a\n", 60)
	makeBomb := "v0 = x\n"
	for _, n := range "123456789" {
		makeBomb += "v" + string(n) + " =" + strings.Repeat("$(v"+string(n-1)+")", 9) + "\n"
	}
	expect(t, files{"Makefile": makeBomb + "all:\n\t$(v9)\n"}, "", map[string]string{
		"echo " + strings.Repeat("a", MaxScriptBytes):                "?",
		strings.Repeat("(", 5000) + "ls" + strings.Repeat(")", 5000): "?",
		strings.Repeat("ls && ", 1000) + "ls":                        "?",
		strings.Repeat("sudo ", 100) + "ls":                          "?",
		"f() { f a$1; f b$1; }\nf":                                   "?",
		doubling + "$a":                                              "?",
		"make":                                                       "?",
	})
}

func FuzzFollow(f *testing.F) {
	f.Add("make a && npm t | tee x; for i in $A; do ./s.sh \"$i\" || exit $?; done", "a: b\n\t$(if $(X),-go test)\nifdef X\nendif")
	f.Add("tox -e a; just a; task a; nox -s a; rake; pwsh -c a; dotnet cake; composer a; poe a", "[testenv]\ncommands = {[a]b}")
	f.Fuzz(func(t *testing.T, script, file string) {
		// Every file that is asked for has the same text, so each parser gets it.
		r := NewReader(func(string) ([]byte, bool) { return []byte(file), true })
		for _, shell := range []string{"", "pwsh"} {
			before := r.Work
			for _, run := range r.Follow(Script{Text: script, Shell: shell}) {
				if len(run.Args) == 0 {
					t.Errorf("a run has no command: %+v", run)
				}
			}
			if used := r.Work - before; used > 10*MaxCommands+len(script)+len(file) {
				t.Errorf("it went on for %d", used)
			}
		}
	})
}

func TestAWideMakefileIsGivenUp(t *testing.T) {
	t.Parallel()
	r := files{"Makefile": strings.Repeat(strings.Repeat("a ", 3000)+":"+strings.Repeat(" b", 3000)+"\n", 40)}.reader()
	if got := outcome(r.Follow(Script{Text: strings.Repeat("make\n", 100)})); got != "?" || r.Work > 2*MaxCommands {
		t.Errorf("it is %q, after %d of work", got, r.Work)
	}
}
