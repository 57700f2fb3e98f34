package classify

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheManualHasTheTableOfTriggers(t *testing.T) {
	page, err := os.ReadFile("../docs/runs.md")
	if err != nil {
		t.Fatal(err)
	}
	names := func(cell string) (found []string) {
		for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cell, -1) {
			found = append(found, match[1])
		}
		if len(found) == 0 {
			return []string{""}
		}
		return found
	}
	var documented, coded []string
	for line := range strings.Lines(string(page)) {
		cells := strings.Split(line, "|")
		if len(cells) < 6 || !slices.Contains([]string{" yes ", " no "}, cells[3]) {
			continue
		}
		for _, trigger := range names(cells[1]) {
			for _, path := range names(cells[2]) {
				documented = append(documented, fmt.Sprintln(trigger, path, cells[3] == " yes ", cells[4] == " yes ", cells[5] == " yes "))
			}
		}
	}
	add := func(trigger, path string, role RunRole) {
		coded = append(coded, fmt.Sprintln(trigger, path, role.Awaited, role.CanFail, role.CanProve))
	}
	for _, row := range runRoles {
		add(row.trigger, row.pathPrefix, row.role)
	}
	add("", "", Run("any other", ""))
	if !slices.Equal(documented, coded) {
		t.Errorf("the manual has\n%s\nand the code\n%s", documented, coded)
	}
}
