package main

// commands lists every command; each has a file of its own.
type commands struct {
	// Running the app.
	Demo         demoCommand         `cmd:"" help:"See the whole product at work on a simulated GitHub. Needs no account."`
	Serve        serveCommand        `cmd:"" help:"Run the app."`
	Doctor       doctorCommand       `cmd:"" help:"Say what is not wired in each repository, and how to mend it."`
	Sync         syncCommand         `cmd:"" help:"Have the running server sweep GitHub now, and wait for it."`
	Plan         planCommand         `cmd:"" help:"Show or set how long an account's evidence is kept."`
	AfterRestore afterRestoreCommand `cmd:"" help:"Make a restored backup safe: end its explicit attestations, overrides, tokens and sign-ins."`
	Version      versionCommand      `cmd:"" help:"Print the version."`

	// Writing a policy.
	Init     initCommand     `cmd:"" help:"Draft a policy from the workflows of this checkout."`
	Validate validateCommand `cmd:"" help:"Check a policy file, and report every error in it."`
	Schema   schemaCommand   `cmd:"" help:"Print the JSON Schema of the policy file, for editors."`
	Classify classifyCommand `cmd:"" help:"Show what kind of evidence a check with this name gives, and by which rule."`
	Check    checkCommand    `cmd:"" help:"Show the gate of a pull request, or replay merged ones, with only a token."`

	// The agent's side.
	Token      tokenCommand      `cmd:"" help:"Make, list and revoke agents' tokens."`
	Start      startCommand      `cmd:"" help:"Start this branch's mission, and see what a change to some paths will need."`
	Diff       diffCommand       `cmd:"" help:"Show what this change does to its tests, and what the policy will ask of it. Needs no server."`
	Report     reportCommand     `cmd:"" help:"Run a command, or take its result, and report that to this branch's mission."`
	Complete   completeCommand   `cmd:"" help:"Say that the implementation is complete, and see what is still required."`
	Status     statusCommand     `cmd:"" help:"Show whose turn it is, and what failed. Exits 1 unless the check passes."`
	Wait       waitCommand       `cmd:"" help:"Wait until the turn changes, and show the mission."`
	AskForHelp askForHelpCommand `cmd:"" help:"Ask a person to look at this branch's mission."`
	Completion completionCommand `cmd:"" help:"Work with RFC-0001a completion events."`

	// Audit.
	Audit  auditCommand  `cmd:"" help:"Say whether every change had independent review and passing tests, and list the exceptions."`
	Gated  gatedCommand  `cmd:"" help:"Ask whether the commits that a deployment ships went through the gate."`
	Export exportCommand `cmd:"" help:"Write the records of merges and pushes for an auditor, as CSV, as JSON or signed."`
	Verify verifyCommand `cmd:"" help:"Check a signed export, or one envelope, offline."`
	Keygen keygenCommand `cmd:"" help:"Make the key pair that records and exports are signed with."`
}
