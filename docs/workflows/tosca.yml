# Checks each pull request. On a tag, it publishes to the branch `registry` and deploys that to GitHub Pages.
name: TOSCA profiles

on:
  pull_request:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  PROFILES: profiles
  # The processor that the implementations in mixed profiles are for.
  PROCESSOR: ubicity
  PUBLIC_URL: ${{ vars.PUBLIC_URL }}
  TOSCAPKG_SOURCE: ${{ vars.TOSCAPKG_SOURCE }}
  # The program gets your signing key, so it changes only when you choose.
  TOSCAPKG_COMMIT: ${{ vars.TOSCAPKG_COMMIT }}

jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install toscapkg
        run: cargo install --locked --no-default-features --git "$TOSCAPKG_SOURCE" --rev "${TOSCAPKG_COMMIT:?}" toscapkg
      - name: Get the registry
        run: |
          if git rev-parse --verify --quiet origin/registry; then
            git worktree add --detach "$RUNNER_TEMP/registry" origin/registry
          fi
      - name: Rehearse the next release
        run: |
          toscapkg check "$PROFILES"
          if [ -d "$RUNNER_TEMP/registry" ]; then
            toscapkg diff "$PROFILES" --registry "$RUNNER_TEMP/registry"
          fi
          toscapkg publish "$PROFILES" --processor "$PROCESSOR" --skip-existing --dry-run \
            --to "$RUNNER_TEMP/registry"

  publish:
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    concurrency: registry
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install toscapkg
        run: cargo install --locked --no-default-features --git "$TOSCAPKG_SOURCE" --rev "${TOSCAPKG_COMMIT:?}" toscapkg
      - name: Get the registry
        run: |
          git worktree add --detach "$RUNNER_TEMP/registry"
          cd "$RUNNER_TEMP/registry"
          if git rev-parse --verify --quiet origin/registry; then
            git switch registry
          else
            git switch --orphan registry
          fi
      - name: Publish
        env:
          TOSCAPKG_KEY: ${{ secrets.TOSCAPKG_KEY }}
        run: |
          : "${TOSCAPKG_KEY:?add the private key as the secret TOSCAPKG_KEY}"
          toscapkg publish "$PROFILES" --processor "$PROCESSOR" --skip-existing \
            --to "$RUNNER_TEMP/registry" --public-url "$PUBLIC_URL"
      - name: Keep the registry in git
        run: |
          cd "$RUNNER_TEMP/registry"
          git add --all --force
          git diff --cached --quiet ||
            git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
              commit --message "Publish $GITHUB_REF_NAME"
          git push origin registry
      - uses: actions/upload-pages-artifact@v3
        with:
          path: ${{ runner.temp }}/registry
      - id: deploy
        uses: actions/deploy-pages@v4
