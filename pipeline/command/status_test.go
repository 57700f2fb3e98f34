package command

import "testing"

func TestWhatAHandlerDoesToAFailure(t *testing.T) {
	expect(t, nil, "bash {0}", map[string]string{
		"pytest || [ $? = 5 ]":                                   "unit",
		"pytest || test -f report.xml":                           "unit:swallowed",
		"pytest || bad=1\n[ -z \"$bad\" ] || exit 1":             "unit",
		"pytest || ((bad++))\nexit $((bad))":                     "unit",
		"pytest || bad=1\n[ -f report.xml ] || exit 1":           "unit:swallowed",
		"pytest\necho \"ended $?\"\n[ -f report.xml ] || exit 1": "unit:swallowed",
		"trap 'exit 1' ERR\npytest\necho done":                   "unit",
		"trap 'echo failed' ERR\npytest\necho done":              "unit:swallowed",
		"tidy() { rm x; exit 0; }\ntrap tidy EXIT\npytest":       "unit:swallowed",
		"tidy() { s=$?; exit $s; }\ntrap tidy EXIT\npytest":      "unit",
		"docker run --detach image pytest":                       "unit:swallowed",
		"docker run image pytest -d":                             "unit",
	})
}

func TestFlagsFromWhereverTheyCome(t *testing.T) {
	const tests = "ci:\n\tpytest\n"
	expect(t, files{
		"Makefile": tests, "src/Makefile": tests, "lax.mk": "MAKEFLAGS += --ignore-errors\n" + tests,
		"twice.mk": tests + "ci:\n\t@true\n", "more.mk": tests + "ci: other\n", "tidy.mk": ".IGNORE: clean\n" + tests,
		"api/.mvn/maven.config": "-DskipTests\n",
		"noxfile.py":            "@nox.session\ndef ci(session):\n    session.run('pytest', success_codes=[0, 1])\n",
	}, "", map[string]string{
		"make -ki ci":                       "unit:swallowed",
		"make -sn ci":                       "",
		"make -j4 -Csrc ci":                 "unit",
		"MAKEFLAGS=-i make ci":              "unit:swallowed",
		"make -f lax.mk ci":                 "unit:swallowed",
		"make -f twice.mk ci":               "",
		"make -f more.mk ci":                "unit",
		"make -f tidy.mk ci":                "unit",
		"cd api && mvn verify":              "unit:switched_off",
		"MAVEN_OPTS=-DskipTests mvn verify": "unit:switched_off",
		"rspec --failure-exit-code 0":       "unit:swallowed",
		"nox -s ci":                         "unit:swallowed",
	})
}

func TestGradleRunsTestsOnlyInAProjectThatIsNotLeftOut(t *testing.T) {
	expect(t, files{
		"one/settings.gradle":     "include ':app'\n// include ':old'\n",
		"two/settings.gradle.kts": "include(\n  \":app\",\n  \"core\"\n)\n",
	}, "", map[string]string{
		"gradle build -x :app:test":                        "unit:switched_off",
		"gradle build -x :test":                            "unit:switched_off",
		"gradle -p one build --exclude-task=app:test":      "unit:switched_off",
		"gradle -p two build -x :app:test":                 "unit",
		"cd two && gradle test -x :app:test":               "unit",
		"cd two && gradle test -x :app:test -x :core:test": "",
		"cd two && gradle :app:build -x :app:test":         "unit:switched_off",
		"gradle :core:build -x :app:test":                  "unit",
		"gradle :core:test -xtest":                         "",
		"gradle build -x javadoc":                          "unit",
	})
}

func TestARakeTaskProvesOnlyWhatCanFailIt(t *testing.T) {
	task := func(body string) string { return "task :test do\n  " + body + "\nend\n" }
	expect(t, files{
		"system/Rakefile": task("system 'rspec'"), "ticks/Rakefile": task("puts `rspec`"), "x/Rakefile": task("%x(rspec)"),
		"line/Rakefile":    "task(:test) { system('rspec') }\n",
		"checked/Rakefile": task("system('rspec') or abort"), "later/Rakefile": task("`rspec`\n  exit 1 unless $?.success?"),
		"idle/Rakefile": task("puts 'no tests yet'"), "code/Rakefile": task("Suite.run"),
	}, "", map[string]string{
		"cd system && rake test":  "unit:swallowed",
		"cd ticks && rake test":   "unit:swallowed",
		"cd x && rake test":       "unit:swallowed",
		"cd line && rake test":    "unit:swallowed",
		"cd checked && rake test": "unit",
		"cd later && rake test":   "unit",
		"cd idle && rake test":    "",
		"cd code && rake test":    "unit~",
	})
}

func TestConcurrentlyMayIgnoreAFailure(t *testing.T) {
	expect(t, nil, "", map[string]string{
		"concurrently 'echo ok' jest":                       "unit",
		"concurrently --success first 'echo ok' jest":       "unit:swallowed",
		"concurrently -k -s first 'echo ok' jest":           "unit:swallowed",
		"concurrently -k -s first 'vite preview' jest":      "?:swallowed unit",
		"concurrently --success=last 'sleep 99' jest":       "unit:swallowed",
		"concurrently -s command-1 'echo ok' jest":          "unit",
		"concurrently -s command-a -n a,b 'echo ok' jest":   "unit:swallowed",
		"concurrently -s '!command-a' -n a,b 'echo a' jest": "unit",
	})
}
