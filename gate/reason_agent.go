package gate

// HelpRequested is an agent's request for a person: Name is its token's, and Cause what it wrote.
const HelpRequested ReasonCode = "help_requested"
