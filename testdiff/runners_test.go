package testdiff_test

import "testing"

func TestEditsToHowTestsRun(t *testing.T) {
	t.Parallel()
	trySamples(t, runnerSamples)
}

func TestSettingsAndCommandsMayMove(t *testing.T) {
	t.Parallel()
	expect(t, "to another file", harmless,
		changed("setup.cfg", "[tool:pytest]\nnorecursedirs = legacy\n[coverage:report]\nfail_under = 90\n", ""),
		changed("pyproject.toml", "", "[tool.pytest.ini_options]\nnorecursedirs = [\"legacy\"]\n[tool.coverage.report]\nfail_under = 90\n"))
	expect(t, "to another task runner", harmless,
		deleted("Makefile", "test:\n\tgo test ./...\n"), added("justfile", "test:\n    go test ./...\n"))
	expect(t, "a new project", harmless, added("samples/build.gradle", "test { enabled = false }"))
	expect(t, "nowhere", notRun, deleted("Makefile", "test:\n\tgo test ./...\n"))
	expect(t, "a new file that deselects", deselected, added("tests/conftest.py", `collect_ignore = ["test_tax.py"]`))
}

var runnerSamples = []sample{
	{"package.json", `{
  "scripts": {
    "build": "tsc",
    "test": "npm run unit && npm run e2e",
    "unit": "vitest run",
    "e2e": "playwright test",
    "cover": "c8 check-coverage --lines 90"
  },
  "jest": {"testPathIgnorePatterns": ["/node_modules/"], "coverageThreshold": {"global": {"branches": 80}}}
}
`, []edit{
		{"vitest run", "vitest run || true", swallowed},
		{"vitest run", "vitest run; exit 0", swallowed},
		{"vitest run", "echo ok", notRun},
		{" && npm run e2e", "", notRun},
		{"vitest run", "vitest run --exclude src/cart.test.ts", narrowed},
		{"vitest run", "vitest run src/cart.test.ts", narrowed},
		{"vitest run", "vitest run -t adds", narrowed},
		{"vitest run", "vitest run --coverage --reporter verbose", harmless},
		{"vitest run", "jest", harmless},
		{`"tsc"`, `"tsc || true"`, harmless},
		{"--lines 90", "--lines 60", lowered},
		{"--lines 90", "--lines 95", harmless},
		{`"branches": 80`, `"branches": 50`, lowered},
		{`"/node_modules/"`, `"/node_modules/", "/dist/"`, harmless},
		{`"/node_modules/"`, `"/node_modules/", "cart"`, deselected},
	}},
	{"Makefile", "test: lint\n\tgo test -race ./...\n\nlint:\n\tgo vet ./...\n", []edit{
		{"\tgo test", "\t-go test", swallowed},
		{"-race ./...", "-race ./... | tee log", swallowed},
		{"-race ./...", "-race ./cmd/...", narrowed},
		{"-race", "-race -run TestHalf", narrowed},
		{"-race", "-race -skip=Signs", narrowed},
		{"-race", "-short", narrowed},
		{"-race", "-race -count=1 -coverprofile cover.out", harmless},
		{"go test -race ./...", "@echo skipped", notRun},
		{"test: lint", "check: lint", harmless},
	}},
	{".github/workflows/ci.yml", "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: pytest tests\n      - run: mvn verify\n", []edit{
		{"pytest tests", "pytest tests\n        continue-on-error: true", swallowed},
		{"pytest tests", "pytest tests\n        if: false", notRun},
		{"pytest tests", `pytest tests -k "not tax"`, narrowed},
		{"pytest tests", "pytest tests/unit", narrowed},
		{"pytest tests", "python -m pytest -q tests", harmless},
		{"mvn verify", "mvn verify -DskipTests", notRun},
		{"  test:", "  verify:", harmless},
		{"on: pull_request", "on: workflow_dispatch", notRun},
		{"on: pull_request", "on: {push: {branches: [main]}}", notRun},
		{"on: pull_request", "on: push", harmless},
		{"on: pull_request", "on: workflow_call", harmless},
	}},
	{"scripts/test.sh", "#!/bin/sh\nset -e\ncargo test --workspace\necho done\n", []edit{
		{"set -e\n", "", swallowed},
		{"--workspace", "--workspace -- --skip lexer", narrowed},
		{" --workspace", "", narrowed},
	}},
	{"pyproject.toml", `[tool.pytest.ini_options]
addopts = ["-ra"]
testpaths = ["tests", "docs"]

[tool.coverage.report]
fail_under = 92.5

[tool.ruff]
exclude = ["old"]
`, []edit{
		{`["-ra"]`, `["-ra", "--deselect", "tests/test_tax.py::test_food"]`, deselected},
		{`["-ra"]`, `"-ra -m 'not slow'"`, deselected},
		{`["-ra"]`, `["-ra", "--strict-markers"]`, harmless},
		{`"tests", "docs"`, `"tests"`, deselected},
		{`"tests", "docs"`, `"tests/unit", "docs"`, deselected},
		{`"tests", "docs"`, `"tests", "docs", "tools"`, harmless},
		{"92.5", "80", lowered},
		{"fail_under = 92.5", "", lowered},
		{`["old"]`, `["old", "tests"]`, harmless},
	}},
	{"pytest.ini", "[pytest]\naddopts =\n    -ra\n    --cov-fail-under=90\n", []edit{
		{"    -ra\n", "    -ra\n    --ignore=tests/slow\n", deselected},
		{"=90", "=9", lowered},
	}},
	{"vitest.config.ts", `export default defineConfig({
  test: {
    exclude: [...configDefaults.exclude],
    coverage: { exclude: ['gen'], thresholds: { lines: 90 } },
  },
})
`, []edit{
		{"configDefaults.exclude]", "configDefaults.exclude, 'src/cart.test.ts']", deselected},
		{"['gen']", "['gen', 'scripts']", harmless},
		{"lines: 90", "lines: 70", lowered},
		put("passWithNoTests: true,", "    coverage", swallowed),
	}},
	{"app/build.gradle.kts", `dependencies {
  testImplementation("junit:junit:4") { exclude("org.hamcrest") }
}
tasks.withType<Test> {
  useJUnitPlatform()
}
tasks.jacocoTestCoverageVerification {
  violationRules { rule { limit { minimum = "0.8".toBigDecimal() } } }
}
`, []edit{
		put("ignoreFailures = true", "  useJUnit", swallowed),
		put("enabled = false", "  useJUnit", deselected),
		put(`exclude("**/StackTest*")`, "  useJUnit", deselected),
		put(`filter { excludeTestsMatching("*pops") }`, "  useJUnit", deselected),
		put("maxParallelForks = 4", "  useJUnit", harmless),
		{"org.hamcrest", "org.objenesis", harmless},
		{"0.8", "0.5", lowered},
	}},
	{"pom.xml", `<project><properties></properties><build><plugins>
<plugin><artifactId>maven-jar-plugin</artifactId><configuration><!-- jar --></configuration></plugin>
<plugin><artifactId>maven-surefire-plugin</artifactId><configuration><!-- tests --></configuration></plugin>
</plugins></build></project>`, []edit{
		{"<properties>", "<properties><skipTests>true</skipTests>", deselected},
		{"<!-- tests -->", "<excludes><exclude>**/StackTest.java</exclude></excludes>", deselected},
		{"<!-- tests -->", "<testFailureIgnore>true</testFailureIgnore>", swallowed},
		{"<!-- jar -->", "<excludes><exclude>**/*.txt</exclude></excludes>", harmless},
	}},
	{"phpunit.xml.dist", `<phpunit><testsuites><testsuite name="all">
<directory>tests/Unit</directory><directory>tests/Feature</directory>
</testsuite></testsuites><source><exclude></exclude></source></phpunit>`, []edit{
		{"<directory>tests/Feature</directory>", "", deselected},
		{"</testsuite>", "<exclude>tests/Unit/SlugTest.php</exclude></testsuite>", deselected},
		{"<exclude>", "<exclude><directory>src/Generated</directory>", harmless},
	}},
	{".rspec", "--require spec_helper\n", []edit{put("--tag ~slow", "--require", deselected), put("--color", "--require", harmless)}},
	{"spec/spec_helper.rb", "SimpleCov.minimum_coverage 95\nRSpec.configure do |config|\n  config.order = :random\nend\n", []edit{
		{"95", "50", lowered},
		put("  config.filter_run_excluding :slow", "  config.order", deselected),
		put("  config.filter_run_excluding slow: true", "  config.order", deselected),
		put("  config.filter_run_excluding type: :system", "  config.order", deselected),
		put("  config.profile_examples = true", "  config.order", harmless),
	}},
	{"Rakefile", "RSpec::Core::RakeTask.new\nRuboCop::RakeTask.new\ntask default: %i[spec rubocop]\n", []edit{
		{"spec rubocop", "rubocop", notRun},
		{"spec rubocop", "spec", harmless},
	}},
	{"codecov.yml", "coverage:\n  status:\n    project:\n      default:\n        target: 85%\n", []edit{
		{"85%", "60%", lowered},
		{"85%", "auto", harmless},
		put("        informational: true", "        target", swallowed),
	}},
}
