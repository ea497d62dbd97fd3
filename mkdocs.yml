# The manual's site, which docs/build makes. It opens from a folder, and loads nothing from the network.
site_name: libstencil
site_description: Fast grid simulations of heat, waves, fluids and your own stencils
site_dir: build/site
use_directory_urls: false
exclude_docs: /build
hooks: [tools/manual.py]

nav:
  - First steps:
      - Overview: index.md
      - install.md
      - python.md
      - c.md
      - gallery.md
      - troubleshooting.md
  - Guides:
      - Fields of work:
          - heat.md
          - waves.md
          - imaging.md
          - fluids.md
          - stencils.md
          - gradients.md
      - Data in and out:
          - results.md
          - checkpoints.md
          - segy.md
          - shapes.md
          - tables.md
      - Machines and programs:
          - gpu.md
          - cuda.md
          - clusters.md
          - embedding.md
          - export.md
  - Reference:
      - python_reference.md
      - reference.md
      - numerics.md
      - environment.md
      - limits.md
      - benchmarks.md
      - peers.md
      - Changelog: source/CHANGELOG.md
  - Contributors:
      - contributing.md
      - architecture.md

not_in_nav: /source/
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  icon: { logo: material/grid }
  palette: { primary: blue grey, accent: deep orange }
  features: [navigation.tabs, navigation.sections, navigation.footer, toc.integrate, toc.follow, content.code.copy]
extra_css: [theme/manual.css]
extra:
  homepage: index.html
  # With a script of this name, the offline plugin does not link to one on the network.
  polyfills: [theme/iframe-worker.js]

markdown_extensions:
  - toc: { permalink: true, toc_depth: 3 }
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search:
      # A search for "receivers" also finds stencil_solver_add_receivers.
      separator: '[\s\-_.,:()]+'
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false
            docstring_style: null
            filters: ["!^_"]
            heading_level: 3
            line_length: 88
            members_order: source
            separate_signature: true
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
