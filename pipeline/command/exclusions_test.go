package command

import "testing"

func TestASortThatIsLeftOutIsNotRun(t *testing.T) {
	expect(t, nil, "", map[string]string{
		"./gradlew build -x integrationTest":         "unit",
		"./gradlew test --exclude-task e2eTest":      "unit",
		"ctest -E integration":                       "unit",
		"ctest -LE e2e":                              "unit",
		"flutter test -x integration":                "unit",
		"jest --testPathIgnorePatterns dist e2e":     "unit",
		"mocha --grep e2e --invert":                  "unit",
		"bazel test -- //... -//e2e/...":             "unit",
		"mvn test -pl -integration-tests":            "unit",
		"dotnet test --filter Category!=Integration": "unit",
		"mvn test '-Dtest=!*IT'":                     "unit",
		"go test -run . ./...":                       "unit",
		"ng test --browsers=ChromeHeadless":          "unit browser",

		"ctest -L integration":                      "integration",
		"pytest -x tests/integration":               "integration",
		"mocha --grep e2e":                          "integration",
		"jest --testPathIgnorePatterns a --ci e2e/": "integration",
	})
}
