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
