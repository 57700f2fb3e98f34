package fact

import (
	"slices"
	"strings"
)

// StandingAttestations finds, among one commit's entries, the attestations that have been neither withdrawn nor made again.
func StandingAttestations(entries []Entry) []Entry {
	var standing []Entry
	for _, entry := range entries {
		if entry.Attestation == nil {
			continue
		}
		standing = slices.DeleteFunc(standing, func(earlier Entry) bool {
			return strings.EqualFold(earlier.By.Login, entry.By.Login) && earlier.Attestation.Kind == entry.Attestation.Kind
		})
		if !entry.Attestation.Withdrawn {
			standing = append(standing, entry)
		}
	}
	return standing
}

// Withdrawal is the entry that takes back an attestation.
func Withdrawal(signed Entry) Entry {
	signed.Attestation = &Attestation{Kind: signed.Attestation.Kind, Base: signed.Attestation.Base, Withdrawn: true}
	return signed
}
