package sandbox

import ()

// Comment submits a review of the head that neither approves nor requests changes.
func (p *Pull) Comment(by *Account, text string) Review {
	g := p.repo.github
	defer g.act()()
	review := &Review{ID: g.nextID(), By: by, State: Commented, Commit: p.head, At: g.now(), Body: text, pull: p}
	p.reviews = append(p.reviews, review)
	review.announce("submitted")
	return *review
}

// Edit replaces its text.
func (r Review) Edit(text string) {
	g := r.pull.repo.github
	defer g.act()()
	kept := last(r.pull.reviews, func(other *Review) bool { return other.ID == r.ID })
	kept.Body, kept.editedAt = text, g.now()
	kept.announce("edited")
}
