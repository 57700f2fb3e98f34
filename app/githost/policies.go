package githost

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// objects is a repository's answer to a row of lookups aliased prefix0, prefix1 and so on.
type objects map[string]fastjson.RawMessage

type gitObject struct {
	OID gate.SHA `json:"oid"`
}

// lookups asks for the blob at each path of a revision.
func lookups(q *query, prefix, revision string, paths []string) string {
	fields := ""
	for i, path := range paths {
		alias := prefix + strconv.Itoa(i)
		fields += " " + alias + ":object(expression:" + q.with(alias, "String!", revision+":"+path) + "){... on Blob{oid}}"
	}
	return fields
}

func (o objects) files(prefix string, paths []string) []fact.File {
	var files []fact.File
	for i, path := range paths {
		var blob gitObject
		if fastjson.Unmarshal(o[prefix+strconv.Itoa(i)], &blob) == nil && blob.OID != "" {
			files = append(files, fact.File{Path: path, Blob: blob.OID})
		}
	}
	return files
}

// first is the file that counts among several places, or the zero File.
func first(files []fact.File) fact.File { return append(files, fact.File{})[0] }

const repositoryFields = " nameWithOwner defaultBranchRef{name target{oid}}"

type defaultBranch struct {
	Name   string    `json:"name"`
	Target gitObject `json:"target"`
}

func (o objects) defaultBranch() defaultBranch {
	var branch defaultBranch
	// It is null in a repository without commits.
	_ = fastjson.Unmarshal(o["defaultBranchRef"], &branch)
	return branch
}

// named reports whether the repository that answered has that name now. GitHub also answers for names that it has had.
func (o objects) named(fullName string) bool {
	return strings.EqualFold(string(o["nameWithOwner"]), `"`+fullName+`"`)
}

func repositoryPolicyFields(q *query) string {
	return repositoryFields + lookups(q, "policy", "HEAD", config.RepositoryPaths) + lookups(q, "owners", "HEAD", gate.CodeOwnersPaths())
}

func (o objects) repositoryPolicy(readAt time.Time) fact.PolicySource {
	return fact.PolicySource{
		ReadAt: readAt, Commit: o.defaultBranch().Target.OID,
		Files: o.files("policy", config.RepositoryPaths), CodeOwners: first(o.files("owners", gate.CodeOwnersPaths())).Blob,
	}
}

const organisationAlias = "organisation"

func (c *Client) askOrganisationPolicy(q *query, owner string) {
	ownerVariable := q.with("owner", "String!", owner)
	nameVariable := q.with("shared", "String!", c.host.options.PolicyRepository)
	q.ask(organisationAlias, "repository(owner:"+ownerVariable+",name:"+nameVariable+"){"+
		repositoryFields+lookups(q, "floor", "HEAD", config.OrganisationPaths)+"}")
}

// organisationPolicy does not follow the repository to another name or owner, where anyone might edit the file.
func (c *Client) organisationPolicy(result *answer, owner string, readAt time.Time) fact.PolicySource {
	shared := field[objects](result, organisationAlias)
	if !shared.named(owner + "/" + c.host.options.PolicyRepository) {
		return fact.PolicySource{ReadAt: readAt, OutOfSight: true}
	}
	files := shared.files("floor", config.OrganisationPaths)
	return fact.PolicySource{ReadAt: readAt, Commit: shared.defaultBranch().Target.OID, Files: files}
}

// noOrganisationPolicy is the error for an account that has no such repository, or does not show it to the App.
func noOrganisationPolicy(failure *queryError) bool {
	return failure.Type == "NOT_FOUND" && len(failure.Path) == 1 && failure.at(0) == organisationAlias
}

func (c *Client) askPolicies(q *query, repo fact.Repo) {
	q.askRepo("policies", repo, "databaseId"+repositoryPolicyFields(q))
	c.askOrganisationPolicy(q, repo.Owner)
}

// policies also returns the repository's default branch.
func (c *Client) policies(result *answer, repo fact.Repo, readAt time.Time) (fact.Policies, string, error) {
	own := field[objects](result, "policies")
	found := fact.Policies{Repository: own.repositoryPolicy(readAt), Organisation: c.organisationPolicy(result, repo.Owner, readAt)}
	if string(own["databaseId"]) != strconv.FormatInt(int64(repo.ID), 10) || !own.named(repo.FullName()) {
		return found, "", errors.Join(result.failure, fmt.Errorf("%s: %w", repo.FullName(), ErrRenamed))
	}
	return found, own.defaultBranch().Name, result.failure
}

// Policies finds out where a repository's own and its organisation's policy stand.
func (c *Client) Policies(ctx context.Context, repo fact.Repo) (fact.Policies, error) {
	readAt := c.host.options.Now()
	var q query
	c.askPolicies(&q, repo)
	result, err := c.graphQL(ctx, &q, noOrganisationPolicy)
	if err != nil {
		return fact.Policies{}, fmt.Errorf("looking for the policy files: %w", err)
	}
	found, _, err := c.policies(result, repo, readAt)
	return found, err
}

// mostBlobBytes is past the size at which a policy or CODEOWNERS file is refused, so a cut file is refused too.
const mostBlobBytes = 3<<20 + 1

// FileError means that a file which exists could not be fetched.
type FileError struct {
	Path  string
	cause error
}

func (e *FileError) Error() string { return "fetching " + e.Path + ": " + e.cause.Error() }
func (e *FileError) Unwrap() error { return e.cause }

// Blob reads a file of the repository or, for the organisation's layer, of the one that holds that.
func (c *Client) Blob(ctx context.Context, repo fact.Repo, file fact.File) ([]byte, error) {
	if slices.Contains(config.OrganisationPaths, file.Path) {
		repo.Name = c.host.options.PolicyRepository
	}
	content, _, err := ask(c, func(api *github.Client) ([]byte, *github.Response, error) {
		return api.Git.GetBlobRaw(ctx, repo.Owner, repo.Name, string(file.Blob))
	})
	if err != nil {
		return nil, &FileError{file.Path, err}
	}
	return slices.Clone(content[:min(len(content), mostBlobBytes)]), nil
}

// PolicyRepository is the full name of the repository that holds an account's organisation policy.
func (h *Host) PolicyRepository(account string) string {
	return account + "/" + h.options.PolicyRepository
}
