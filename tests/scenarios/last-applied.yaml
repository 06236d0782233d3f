# The cluster holds what was last applied, which is not always base.

- name: create-once-claim-born-protected
  about: a claim that was created with its protection has it, whatever IfNotPresent stops later
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - &create-once {edit: [apps/shop/data.yaml, "  annotations:\n", "  annotations:\n    kustomize.toolkit.fluxcd.io/ssa: IfNotPresent\n"]}
    - {commit: Created}
    - &unprotect {edit: [apps/shop/data.yaml, 'kustomize.toolkit.fluxcd.io/prune: disabled', 'team: shop']}
  head:
    - &unlist {edit: [apps/shop/kustomization.yaml, "  - data.yaml\n", '']}
  expect:
    exit: 0
    fates: {PersistentVolumeClaim/shop/data: orphaned}

- name: create-once-claim-protected-long-ago
  about: protection that never arrived is missing however many commits have passed
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *create-once
    - *unprotect
    - {commit: Created}
    - &protect {edit: [apps/shop/data.yaml, 'team: shop', 'kustomize.toolkit.fluxcd.io/prune: disabled']}
    - {commit: Protected}
    - {idle: 60}
  head: [*unlist]
  expect: &claim-deleted
    exit: 1
    errors: [stateful-deletion]
    fates: {PersistentVolumeClaim/shop/data: deleted}

- name: create-once-mark-lifted
  about: Flux reads IfNotPresent from the manifest alone, so taking it off lets the protection through
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *create-once
    - *unprotect
    - {commit: Created}
    - *protect
    - edit: [apps/shop/data.yaml, "    kustomize.toolkit.fluxcd.io/ssa: IfNotPresent\n", '']
  head: [*unlist]
  expect:
    exit: 0
    fates: {PersistentVolumeClaim/shop/data: orphaned}

- name: create-once-claim-goes-with-its-owner
  about: the finalizer reads the live claim too
  from: flux
  verified: kustomize-controller 1.9.4
  base: [*create-once, *unprotect, {commit: Created}, *protect]
  head:
    - {remove: clusters/prod/shop.yaml}
    - {remove: apps/shop}
  expect:
    exit: 1
    errors: [stateful-deletion]
    fates: {PersistentVolumeClaim/shop/data: deleted, '*': deleted}

- name: create-once-owner-keeps-pruning
  about: a Kustomization under IfNotPresent never gets its new `prune`
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *unprotect
    - edit: [clusters/prod/shop.yaml, "metadata:\n", "metadata:\n  labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}\n"]
    - {commit: Created}
    - &stop-pruning {edit: [clusters/prod/shop.yaml, 'prune: true', 'prune: false']}
  head: [*unlist]
  expect: *claim-deleted

- name: ignored-annotations
  about: a Kustomization that ignores a claim's annotations never applies its protection
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *unprotect
    - append: [clusters/prod/shop.yaml, "  ignore: [{paths: [/metadata/annotations], target: {kind: PersistentVolume.*}}]\n"]
    - {commit: Created}
    - *protect
  head: [*unlist]
  expect: *claim-deleted

- name: ignored-annotations-of-another-kind
  about: a rule of `ignore` holds back only what its target selects
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *unprotect
    - append: [clusters/prod/shop.yaml, "  ignore: [{paths: [/metadata/annotations], target: {kind: Service}}]\n"]
    - {commit: Created}
    - *protect
  head: [*unlist]
  expect:
    exit: 0
    fates: {PersistentVolumeClaim/shop/data: orphaned}

- name: protected-while-suspended
  about: protection that is merged under a suspension is not there when the removal is applied
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *unprotect
    - {commit: Running}
    - &suspend {append: [clusters/prod/shop.yaml, "  suspend: true\n"]}
    - {commit: Suspended}
    - *protect
  head: [*unlist]
  expect: &claim-deferred
    exit: 1
    errors: [stateful-deletion]
    fates: {PersistentVolumeClaim/shop/data: deferred}

- name: deferred-loss-is-not-reported-again
  about: an image bump under a suspension says nothing of a removal that was merged before
  from: flux
  verified: kustomize-controller 1.9.4
  base: [*unprotect, {commit: Running}, *suspend, {commit: Suspended}, *unlist]
  head:
    - &bump {edit: [apps/shop/worker.yaml, 'worker:1.0.0', 'worker:1.0.1']}
  expect: &nothing-lost {exit: 0, fates: {}}

- name: resumed-after-many-commits
  about: a suspension that has stood for long still delivers what was merged meanwhile
  from: flux
  verified: kustomize-controller 1.9.4
  base: [*unprotect, {commit: Running}, *suspend, {commit: Suspended}, *unlist, {commit: Removed}, {idle: 60}]
  head:
    - &resume {edit: [clusters/prod/shop.yaml, "  suspend: true\n", '']}
  expect:
    exit: 1
    fates: {PersistentVolumeClaim/shop/data: deleted}
    blames: clusters/prod/shop.yaml

- name: resumed-after-a-handover
  about: what another Kustomization adopted during the suspension is no longer the old owner's to prune
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *unprotect
    - {commit: Running}
    - *suspend
    - {commit: Suspended}
    - *unlist
    - move: [apps/shop/data.yaml, apps/blog/data.yaml]
  head: [*resume]
  expect: *nothing-lost

- name: spec-under-a-suspended-parent
  about: a child's new path does not arrive while its parent is suspended
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - move: [clusters/prod/shop.yaml, teams/shop.yaml]
    - &teams
      write:
        clusters/prod/teams.yaml: |
          apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: teams, namespace: flux-system}
          spec:
            interval: 10m
            path: ./teams
            prune: true
            sourceRef: {kind: GitRepository, name: flux-system}
    - *unprotect
    - {commit: Running}
    - append: [clusters/prod/teams.yaml, "  suspend: true\n"]
  head:
    - append: [teams/shop.yaml, "  namePrefix: new-\n"]
  expect:
    exit: 1
    fates: {'*': deferred}

- name: pruning-switched-off-under-a-suspended-parent
  about: the child goes on pruning by the spec that it has
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - move: [clusters/prod/shop.yaml, teams/shop.yaml]
    - *teams
    - *unprotect
    - {commit: Running}
    - append: [clusters/prod/teams.yaml, "  suspend: true\n"]
    - {commit: Suspended}
    - edit: [teams/shop.yaml, 'prune: true', 'prune: false']
  head: [*unlist]
  expect: *claim-deleted

- name: source-suspended
  about: a suspended source goes on serving the revision that it has
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *unprotect
    - &own-source
      write:
        clusters/prod/source.yaml: |
          apiVersion: source.toolkit.fluxcd.io/v1
          kind: GitRepository
          metadata: {name: shop, namespace: flux-system}
          spec:
            interval: 1m
            url: ssh://git@git.example.com/acme/fleet
            ref: {branch: main}
    - &use-own-source {edit: [clusters/prod/shop.yaml, '    name: flux-system', '    name: shop']}
    - {commit: Running}
    - &suspend-source {append: [clusters/prod/source.yaml, "  suspend: true\n"]}
    - {commit: Suspended}
    - *protect
  head: [*unlist]
  expect: *claim-deferred

- name: spec-changes-behind-a-suspended-source
  about: a new spec is applied to the old artifact at once
  from: flux
  verified: kustomize-controller 1.9.4
  base: [*unprotect, *own-source, *use-own-source, {commit: Running}, *suspend-source]
  head:
    - append: [clusters/prod/shop.yaml, "  namePrefix: new-\n"]
  expect:
    exit: 1
    fates: {'*': deleted}

- name: source-suspended-with-the-removal
  about: a source may fetch the very revision that suspends it
  from: flux
  verified: kustomize-controller 1.9.4
  base: [*unprotect, *own-source, *use-own-source]
  head: [*suspend-source, *unlist]
  expect:
    exit: 1
    fates: {PersistentVolumeClaim/shop/data: deleted}
    race: [PersistentVolumeClaim/shop/data]

- name: protected-behind-a-pin
  about: a pin may move past the protection and the removal at once
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *unprotect
    - {commit: One}
    - git: [tag, v1.0.0]
    - *own-source
    - *use-own-source
    - edit: [clusters/prod/source.yaml, '{branch: main}', '{tag: v1.0.0}']
    - {commit: Pinned}
    - *protect
  head: [*unlist]
  expect: *claim-deferred

- name: dependency-suspended
  about: a dependent waits for a revision that its suspended dependency does not apply
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *unprotect
    - {commit: Running}
    - &suspend-infra {append: [clusters/prod/infra.yaml, "  suspend: true\n"]}
  head: [*unlist]
  expect: *claim-deferred

- name: dependency-resumed
  about: resuming a dependency lets its dependents catch up
  from: flux
  verified: kustomize-controller 1.9.4
  base: [*unprotect, {commit: Running}, *suspend-infra, {commit: Suspended}, *unlist]
  head:
    - edit: [clusters/prod/infra.yaml, "  suspend: true\n", '']
  expect:
    exit: 1
    fates: {PersistentVolumeClaim/shop/data: deleted}
    blames: clusters/prod/infra.yaml

- name: refused-update-holds-back-the-prune
  about: the apply fails on a selector, so the pass ends before it prunes
  from: flux
  base: [*unprotect]
  head:
    - &new-selector {edit: [apps/shop/worker.yaml, 'matchLabels: {app: worker}', 'matchLabels: {app: worker, tier: back}']}
    - &new-labels {edit: [apps/shop/worker.yaml, ' labels: {app: worker}', ' labels: {app: worker, tier: back}']}
    - *unlist
  expect: *claim-deferred

- name: refused-update-is-reverted
  about: putting the selector back lets the removal through, and the protection merged in between never arrived
  from: flux
  verified: kustomize-controller 1.9.4
  base: [*unprotect, {commit: Running}, *new-selector, *new-labels, *protect, {commit: Refused}, *unlist]
  head:
    - edit: [apps/shop/worker.yaml, ', tier: back', '']
    - edit: [apps/shop/worker.yaml, ', tier: back', '']
  expect:
    exit: 1
    absent: [immutable-change]
    fates: {PersistentVolumeClaim/shop/data: deleted}

- name: refused-update-is-forced
  about: switching force on recreates a claim whose class changed in an earlier merge
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - {commit: Running}
    - edit: [apps/shop/data.yaml, 'storageClassName: standard', 'storageClassName: fast']
  head:
    - append: [clusters/prod/shop.yaml, "  force: true\n"]
  expect:
    exit: 1
    errors: [stateful-deletion]
    fates: {PersistentVolumeClaim/shop/data: recreated}

- name: forced-claim-gets-an-invalid-label
  about: force takes any Invalid answer for an immutable field, and deletes the claim
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - append: [clusters/prod/shop.yaml, "  force: true\n"]
  head:
    - edit: [apps/shop/data.yaml, "metadata:\n", "metadata:\n  labels: {version: 1.0.0+build}\n"]
  expect:
    exit: 1
    errors: [stateful-deletion]
    fates: {PersistentVolumeClaim/shop/data: deleted}

- name: excluded-claim-moves
  about: the new owner neither adopts nor creates a claim that is marked to be ignored
  from: flux
  verified: kustomize-controller 1.9.4
  base: [*unprotect]
  head:
    - *unlist
    - edit: [apps/shop/data.yaml, 'team: shop', 'kustomize.toolkit.fluxcd.io/ssa: Ignore']
    - move: [apps/shop/data.yaml, infra/data.yaml]
    - append: [infra/kustomization.yaml, "  - data.yaml\n"]
  expect: *claim-deleted

- name: resource-set-resumed
  about: a ResourceSet delivers what was merged while its reconciliation was disabled
  from: flux
  base:
    - write:
        clusters/prod/set.yaml: |
          apiVersion: fluxcd.controlplane.io/v1
          kind: ResourceSet
          metadata:
            name: uploads
            namespace: flux-system
            annotations: {fluxcd.controlplane.io/reconcile: enabled}
          spec:
            inputs: [{name: one}, {name: two}]
            resources:
              - apiVersion: v1
                kind: PersistentVolumeClaim
                metadata: {name: << inputs.name >>, namespace: shop}
                spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - {commit: Running}
    - edit: [clusters/prod/set.yaml, enabled, disabled]
    - {commit: Suspended}
    - edit: [clusters/prod/set.yaml, ', {name: two}', '']
  head:
    - edit: [clusters/prod/set.yaml, disabled, enabled]
  expect:
    exit: 1
    fates: {PersistentVolumeClaim/shop/two: deleted}

- name: release-hands-over-a-claim-that-it-must-keep
  about: an upgrade reads `keep` from the live claim, so a new owner that brings it may be in time
  from: flux-helm
  verified: kustomize-controller 1.9.4, helm-controller 1.6.1
  base:
    - edit: [apps/release.yaml, "      annotations:\n        helm.sh/resource-policy: keep\n", "      enabled: true\n"]
    - edit: [apps/release.yaml, "  values:\n", "  values:\n    fullnameOverride: notes\n"]
    - {commit: Running}
    - edit: [apps/release.yaml, "  interval: 10m\n", "  interval: 10m\n  suspend: true\n"]
  head:
    - edit: [apps/release.yaml, 'enabled: true', 'enabled: false']
    - append: [apps/kustomization.yaml, "  - claim.yaml\n"]
    - write:
        apps/claim.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: notes-data
            namespace: notes
            annotations: {kustomize.toolkit.fluxcd.io/prune: disabled, helm.sh/resource-policy: keep}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
  expect:
    exit: 0
    fates: {PersistentVolumeClaim/notes/notes-data: moved}

- name: argocd-pruning-switched-on
  about: Argo CD keeps no inventory, so its first prune takes what was removed while it did not prune
  from: argocd
  verified: argocd 3.4.3
  base:
    - &pages
      write:
        apps/wiki/pages.yaml: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: pages
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - &no-prune {edit: [bootstrap/wiki.yaml, 'prune: true', 'prune: false']}
    - {commit: Running}
    - &remove-pages {remove: apps/wiki/pages.yaml}
  head:
    - &prune {edit: [bootstrap/wiki.yaml, 'prune: false', 'prune: true']}
  expect: &pages-deleted
    exit: 1
    errors: [stateful-deletion]
    fates: {PersistentVolumeClaim/wiki/pages: deleted}

- name: argocd-pruning-switched-on-spares-a-marked-leftover
  about: a leftover keeps the marks that it was last applied with
  from: argocd
  verified: argocd 3.4.3
  base:
    - *pages
    - &mark-pages {edit: [apps/wiki/pages.yaml, "  name: pages\n", "  name: pages\n  annotations: {argocd.argoproj.io/sync-options: Prune=false}\n"]}
    - *no-prune
    - {commit: Running}
    - *remove-pages
  head: [*prune]
  expect: *nothing-lost

- name: argocd-cascade-takes-a-leftover
  about: a claim that Prune=false left behind is still tracked, and goes when its Application does
  from: argocd
  verified: argocd 3.4.3
  base: [*pages, *mark-pages, {commit: Running}, *remove-pages]
  head:
    - {remove: bootstrap/wiki.yaml}
    - {remove: apps/wiki}
  expect:
    exit: 1
    errors: [stateful-deletion]
    fates: {PersistentVolumeClaim/wiki/pages: deleted, '*': deleted}

- name: argocd-skip-reconcile-lifted
  about: the Application catches up once the mark goes
  from: argocd
  verified: argocd 3.4.3
  base:
    - *pages
    - {commit: Running}
    - edit: [bootstrap/wiki.yaml, "  finalizers:\n", "  annotations: {argocd.argoproj.io/skip-reconcile: 'true'}\n  finalizers:\n"]
    - {commit: Skipped}
    - *remove-pages
  head:
    - edit: [bootstrap/wiki.yaml, "'true'", "'false'"]
  expect: *pages-deleted

- name: argocd-ignored-annotations
  about: an Application that respects its ignored differences never applies the protection
  from: argocd
  verified: argocd 3.4.3
  base:
    - *pages
    - append:
        - bootstrap/wiki.yaml
        - "      - RespectIgnoreDifferences=true\n  ignoreDifferences: [{kind: '*', jqPathExpressions: [.metadata.annotations]}]\n"
    - edit: [apps/wiki/pages.yaml, "  name: pages\n", "  name: pages\n  annotations: {team: docs}\n"]
    - {commit: Running}
    - edit: [apps/wiki/pages.yaml, 'team: docs', 'team: docs, argocd.argoproj.io/sync-options: Prune=false']
  head: [*remove-pages]
  expect: *pages-deleted

- name: argocd-create-only-set-keeps-pruning
  about: a create-only set never passes on the template's switch-off
  from: argocd
  verified: argocd 3.4.3
  base:
    - *pages
    - move: [apps/wiki/pages.yaml, tenants/alpha/pages.yaml]
    - edit: [bootstrap/tenants.yaml, "spec:\n", "spec:\n  syncPolicy: {applicationsSync: create-only}\n"]
    - {commit: Running}
    - edit: [bootstrap/tenants.yaml, 'prune: true', 'prune: false']
  head:
    - {remove: tenants/alpha/pages.yaml}
  expect:
    exit: 1
    fates: {PersistentVolumeClaim/alpha/pages: deleted}

- name: argocd-name-generated-twice
  about: a set updates neither of two Applications with one name, so the new namespace does not arrive
  from: argocd
  verified: argocd 3.4.3
  head:
    - edit: [bootstrap/tenants.yaml, "          - path: tenants/*\n", "          - path: tenants/*\n    - git:\n        repoURL: https://git.example.com/acme/fleet.git\n        revision: main\n        directories: [{path: tenants/*}]\n"]
    - edit: [bootstrap/tenants.yaml, 'namespace: "{{ .path.basename }}"', 'namespace: "new-{{ .path.basename }}"']
  expect: *nothing-lost

- name: argocd-excluded-kind
  about: Argo CD neither applies nor prunes a kind that its settings exclude
  from: argocd
  verified: argocd 3.4.3
  base:
    - *pages
    - write:
        bootstrap/settings.yaml: |
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: argocd-cm, namespace: argocd}
          data:
            resource.exclusions: |
              - {apiGroups: [""], kinds: [PersistentVolumeClaim], clusters: ["*"]}
  head: [*remove-pages]
  expect: *nothing-lost

- name: argocd-replace-cannot-be-switched-off
  about: Replace=false on a claim does not override its Application's Replace=true, so with force any sync recreates it
  from: argocd
  verified: argocd 3.4.3
  base:
    - *pages
    - edit: [apps/wiki/pages.yaml, "  name: pages\n", "  name: pages\n  annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=false'}\n"]
    - append: [bootstrap/wiki.yaml, "      - Replace=true\n"]
  head:
    - edit: [apps/wiki/theme.yaml, green, blue]
  expect:
    exit: 1
    fates: {PersistentVolumeClaim/wiki/pages: recreated}

- name: moves-to-a-suspended-owner
  about: the new owner does not create what the old one prunes
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *unprotect
    - append: [clusters/prod/blog.yaml, "  suspend: true\n"]
  head:
    - *unlist
    - move: [apps/shop/data.yaml, apps/blog/data.yaml]
  expect: *claim-deleted

- name: argocd-prune-confirm-holds-the-cascade
  about: one object that asks before it is pruned holds back the deletion of all
  from: argocd
  verified: argocd 3.4.3
  base:
    - edit: [apps/wiki/theme.yaml, "  name: theme\n", "  name: theme\n  annotations: {argocd.argoproj.io/sync-options: Prune=confirm}\n"]
  head:
    - {remove: bootstrap/wiki.yaml}
    - {remove: apps/wiki}
  expect:
    exit: 0
    fates: {Application/argocd/wiki: deleted, '*/wiki/*': deferred}

- name: unprotected-with-the-suspension
  about: the commit that suspends an owner may still have been applied
  from: flux
  verified: kustomize-controller 1.9.4
  base: [{commit: Running}, *suspend, *unprotect, {commit: Suspended}, *protect, {commit: Protected}, *unlist]
  head: [*resume]
  expect: {<<: *claim-deleted, race: [PersistentVolumeClaim/shop/data]}

- name: dependency-removed
  about: an owner whose dependency is gone applies nothing more
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *unprotect
    - edit: [clusters/prod/shop.yaml, 'name: infra', 'name: blog']
  head:
    - *unlist
    - {remove: clusters/prod/blog.yaml}
    - {remove: apps/blog}
  expect:
    exit: 1
    fates: {PersistentVolumeClaim/shop/data: deferred, '*/blog': deleted}
    race: [PersistentVolumeClaim/shop/data]

- name: owner-moves-and-starts-to-prune
  about: the new parent may give a terminating Kustomization the spec that its finalizer then goes by
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - edit: [clusters/prod/blog.yaml, 'prune: true', 'prune: false']
  head:
    - edit: [clusters/prod/blog.yaml, 'prune: false', 'prune: true']
    - move: [clusters/prod/blog.yaml, infra/blog.yaml]
    - append: [infra/kustomization.yaml, "  - blog.yaml\n"]
  expect:
    exit: 1
    fates: {'*/blog/blog': recreated}
    race: ['*/blog/blog']

- name: argocd-finalizer-removed-while-paused
  about: nobody may have synced the parent since, so the child still has its finalizer
  from: argocd
  verified: argocd 3.4.3
  base:
    - *pages
    - {commit: Running}
    - edit: [bootstrap/root.yaml, "    automated:\n", "    automated:\n      enabled: false\n"]
    - {commit: Paused}
    - edit: [bootstrap/wiki.yaml, "  finalizers:\n    - resources-finalizer.argocd.argoproj.io\n", '']
  head:
    - {remove: bootstrap/wiki.yaml}
    - {remove: apps/wiki}
  expect:
    exit: 1
    errors: [stateful-deletion]
    fates: {'*': deferred}

- name: suspension-that-never-arrived
  about: a dependency that Flux is told to ignore is not suspended, so its dependent prunes at once
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - *unprotect
    - {commit: Running}
    - edit: [clusters/prod/infra.yaml, "metadata:\n", "metadata:\n  labels: {kustomize.toolkit.fluxcd.io/ssa: Ignore}\n"]
    - *suspend-infra
  head: [*unlist]
  expect: *claim-deleted

- name: racing-owner-lists-what-it-may-take
  about: the objects of a Kustomization that may be deleted before it is adopted are at risk
  from: flux
  verified: kustomize-controller 1.9.4
  head:
    - move: [clusters/prod/blog.yaml, infra/blog.yaml]
    - append: [infra/kustomization.yaml, "  - blog.yaml\n"]
  expect:
    exit: 0
    warnings: [unsafe-move]
    fates: {Kustomization/flux-system/blog: moved}
    race: [Kustomization/flux-system/blog]
    says: ['"at_risk"', Deployment/blog/blog]

- name: audit-finds-protection-that-never-arrived
  about: an audit gives the command for a create-once claim that was protected after its creation
  from: flux
  base: [*create-once, *unprotect, {commit: Created}, *protect]
  run: [audit]
  expect:
    exit: 0
    warnings: [unapplied-protection]
    absent: [unprotected-pvc]
    says: [kubectl annotate]

- name: fix-does-not-claim-a-create-once-claim
  about: the annotation is written, and only the command makes it count
  from: flux
  base: [*create-once, *unprotect]
  run: [audit, --fix, --format, human]
  expect:
    exit: 0
    says: [kubectl annotate, unapplied-protection]
    hides: ['fixed: PersistentVolumeClaim']

- name: forced-by-the-new-owner
  about: a protected claim moves with another class to an owner that forces, which recreates it
  from: flux
  verified: kustomize-controller 1.9.4
  base:
    - append: [clusters/prod/blog.yaml, "  force: true\n"]
  head:
    - *unlist
    - &new-class {edit: [apps/shop/data.yaml, 'storageClassName: standard', 'storageClassName: fast']}
    - move: [apps/shop/data.yaml, apps/blog/data.yaml]
  expect: &claim-recreated
    exit: 1
    errors: [stateful-deletion]
    fates: {PersistentVolumeClaim/shop/data: recreated}
    race: []

- name: refused-to-the-new-owner
  about: an update that is refused adopts nothing, so the old owner prunes the claim in either order
  from: flux
  verified: kustomize-controller 1.9.4
  base: [*unprotect]
  head:
    - *unlist
    - *new-class
    - move: [apps/shop/data.yaml, apps/blog/data.yaml]
  expect: *claim-recreated
