package testdiff

import (
	"path"
	"strings"

	"github.com/madebook/madebook/pipeline"
)

// runnerFormat describes a sort of file that says how tests are run.
type runnerFormat struct {
	// names are patterns for the file's name, as path.Match reads them.
	names string
	// commands is set when it may hold test commands, which package pipeline reads.
	commands bool
	// settings reads its keys and values; nil if it has none.
	settings func(text string) []setting
}

var runnerFormats = []runnerFormat{
	{names: "package.json composer.json", commands: true, settings: scriptSettings},
	{names: "tox.ini", commands: true, settings: iniSettings},
	{names: "Rakefile", commands: true, settings: hashCommentSettings},
	{
		names:    "Makefile makefile GNUmakefile *.mk justfile Justfile .justfile Taskfile.y*ml noxfile.py action.y*ml",
		commands: true,
	},
	{
		names: "jest.config.* jest.*.config.* vitest.config.* vitest.*.config.* vite.config.* playwright.config.* " +
			"cypress.config.* karma.conf.* ava.config.* nyc.config.* .mocharc.*js .mocharc.json* .nycrc " +
			".nycrc.json .c8rc .c8rc.json " +
			"jasmine.json deno.json* build.gradle build.gradle.kts *.xctestplan",
		settings: scriptSettings,
	},
	{
		names: "pyproject.toml pytest.toml conftest.py Cargo.toml nextest.toml tarpaulin.toml .tarpaulin.toml " +
			"bunfig.toml " +
			".simplecov spec_helper.rb rails_helper.rb test_helper.rb CMakeLists.txt",
		settings: hashCommentSettings,
	},
	{names: "pytest.ini .pytest.ini setup.cfg .coveragerc .rspec", settings: iniSettings},
	{
		names:    "codecov.y*ml .codecov.y*ml .mocharc.y*ml .nycrc.y*ml .taprc dart_test.yaml .testcoverage.y*ml",
		settings: yamlSettings,
	},
	{
		names: "pom.xml testng.xml phpunit.xml phpunit.xml.dist phpunit.dist.xml *.runsettings " +
			"*[Tt]est*.csproj *.xcscheme",
		settings: xmlSettings,
	},
}

var commandFile = &runnerFormat{commands: true}

// runnerFormatOf is nil for a file that has no say in how tests run.
func runnerFormatOf(file string) *runnerFormat {
	if file == "" || isForeign(file) {
		return nil
	}
	if pipeline.IsWorkflow(file) || isTestScript(file) {
		return commandFile
	}
	name := path.Base(file)
	for i := range runnerFormats {
		for pattern := range strings.FieldsSeq(runnerFormats[i].names) {
			// Comparing a byte first keeps a change of thousands of files quick.
			if pattern[0] != name[0] && pattern[0] != '*' {
				continue
			}
			if matches, _ := path.Match(pattern, name); matches { // The patterns are constants.
				return &runnerFormats[i]
			}
		}
	}
	return nil
}

// isTestScript knows a shell script that runs tests by its name or folder, such as scripts/test.sh or .ci/run.
func isTestScript(file string) bool {
	const scriptWords = "test tests runtests ci cibuild check verify e2e coverage"
	switch path.Ext(file) {
	case ".sh", ".bash":
		return hasWord(path.Base(file), scriptWords) || hasWord(path.Dir(file), "ci")
	case "":
		folder := path.Base(path.Dir(file))
		isNamed := listed("script scripts bin hack tools", folder) && hasWord(path.Base(file), scriptWords)
		return isNamed || hasWord(folder, "ci")
	default:
		return false
	}
}

// compareRunners looks at all of a change's runner files together, since commands and settings move between them.
func (c *comparison) compareRunners() {
	if len(c.runners) == 0 {
		return
	}
	c.compareCommands()
	c.compareSettings()
}
