package testdiff

import "slices"

// ignoresArguments knows a value that has given way to a wildcard, and a call that is now expected with any arguments.
func ignoresArguments(before, after located) bool {
	if !saysLess(before, after) {
		return false
	}
	had := func(words string) bool { return before.in.file.mentions(before.span, words) }
	has := func(words string) bool { return after.in.file.mentions(after.span, words) }
	gainsWildcard := after.hasWildcard() && !before.hasWildcard()
	losesDetail := slices.ContainsFunc(detailedMatchers, func(m [2]string) bool {
		return before.in.file.has(before.span, m[0]) && after.in.file.has(after.span, m[1])
	})
	losesWith := has("called") && had("with") && !has("with")
	return gainsWildcard || losesWith || losesDetail
}

func (l located) hasWildcard() bool {
	o := l.in.file
	for i := l.from; i < l.to; i++ {
		m, _ := o.at(i).means()
		// A collection's any() asks about its members.
		isMethod := o.at(i).text == "any" && o.isMember(i) && !listed(kindNames, o.receiver(i).text)
		if m&present != 0 && hasWord(o.at(i).text, "any anything") && !o.isAnyType(i) && !isMethod {
			return true
		}
	}
	return false
}

// detailedMatchers pairs matchers with those that ask the same, less the detail.
var detailedMatchers = [][2]string{
	{"toHaveBeenCalledTimes toBeCalledTimes", "toHaveBeenCalled toBeCalled"},
	{"ErrorIs ErrorAs ErrorContains EqualError", "Error"},
	{"*_THROWS_AS *_THROWS_WITH *_THROWS_MATCHES", "*_THROWS"},
	{"EXPECT_THROW ASSERT_THROW", "EXPECT_ANY_THROW ASSERT_ANY_THROW"},
	{"containsExactly* containsOnly", "contains containsAnyOf"},
}

const (
	// kindMatchers accept any value of a kind, or any that holds a part.
	kindMatchers = "_ ANY Any any any_args anyInt anyLong Anything anything " +
		"typeof toBeTypeOf getClass get_class isArray is_array assertIsArray " +
		"isinstance instanceof toBeInstanceOf be_a be_an be_kind_of be_instance_of " +
		"assert_kind_of assert_instance_of assertInstanceOf assertIsInstance isInstanceOf " +
		"arrayContaining objectContaining stringContaining InRange atLeast* findsAny findsWidgets is_ok is_err is_some"
	// kindNames are what such a matcher is given, or is reached through.
	kindNames = "Number Integer Float Numeric Array Hash Object Boolean float list dict tuple " +
		"mock unittest jasmine expect sinon match Mockito ArgumentMatchers Arg gomock"
)

func (l located) asksForKind() bool {
	o := l.in.file
	for i := l.from; i < l.to; i++ {
		// Chai's be.a("number").
		isChai := o.at(i).text == "be" && listed("a an", o.at(i+2).text) && o.at(i+3).text == "("
		isMatcher := o.has(span{i, i + 1}, kindMatchers) && !o.isAnyType(i)
		if isChai || isMatcher {
			return true
		}
	}
	return false
}

// settlesForKind knows an expected value that has given way to a matcher of its kind, about the same subject.
func settlesForKind(before, after located) bool {
	a, b := before.in.file, after.in.file
	if !after.asksForKind() || before.asksForKind() {
		return false
	}
	was, is := before.matcher(), after.matcher()
	// Rust's matches! names one variant.
	wasVague := was.means&(partial|throws) != 0 && !a.has(before.span, "matches")
	if wasVague || was.means&negation != is.means&negation {
		return false
	}
	had := before.features()
	for i := after.from; i < after.to; i++ {
		isNewName := len(b.featuresOf(span{i, i + 1}).names().without(had)) > 0
		isClass := b.isMember(i+2) && b.at(i+2).text == "class"
		if isNewName && !isClass && !listed(kindMatchers, b.at(i).text) && !listed(kindNames, b.at(i).text) {
			return false
		}
	}
	return true
}

// isAnyType tells Go's and TypeScript's type `any` from a matcher of that name.
func (o *outline) isAnyType(i int) bool {
	return o.hasAnyType && o.at(i).text == "any" && !o.isMember(i)
}
