package command

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
)

// pom is what matters of a pom.xml.
type pom struct {
	DefaultGoal string         `xml:"build>defaultGoal"`
	Profiles    []mavenProfile `xml:"profiles>profile"`
}

type mavenProfile struct {
	ID           string `xml:"id"`
	SkipsTests   string `xml:"properties>skipTests"`
	SkipsTesting string `xml:"properties>maven.test.skip"`
}

func parsePOM(text string) *pom {
	decoder, parsed := xml.NewDecoder(strings.NewReader(text)), &pom{}
	// What is read is ASCII, whichever encoding the file declares.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	decoder.Strict = false
	if err := decoder.Decode(parsed); err != nil {
		return nil
	}
	return parsed
}

func (r *Reader) pom(f *frame) *pom {
	if parsed := load(r, "pom", f.dir, []string{"pom.xml"}, parsePOM); parsed != nil {
		return parsed
	}
	return &pom{}
}

// mavenFlags adds to Maven's flags those that the repository's files imply.
func (r *Reader) mavenFlags(f *frame, flags []string) []string {
	always, _ := r.read(resolve(f.dir, ".mvn/maven.config"))
	flags = append(flags, strings.Fields(always)...)
	var chosen []string
	for i, arg := range flags {
		if i > 0 && flags[i-1] == "-P" {
			arg = "-P" + arg
		}
		if list, found := strings.CutPrefix(arg, "-P"); found {
			chosen = append(chosen, strings.Split(list, ",")...)
		}
	}
	// The command line outranks a profile.
	switchedOn := slices.Contains(flags, "-DskipTests=false") || slices.Contains(flags, "-Dmaven.test.skip=false")
	if len(chosen) == 0 || switchedOn {
		return flags
	}
	profiles := r.pom(f).Profiles
	r.Work += len(profiles) / 16
	for _, profile := range profiles {
		skips := strings.TrimSpace(profile.SkipsTests) == "true" || strings.TrimSpace(profile.SkipsTesting) == "true"
		if skips && slices.Contains(chosen, strings.TrimSpace(profile.ID)) {
			return append(flags, "-DskipTests")
		}
	}
	return flags
}
