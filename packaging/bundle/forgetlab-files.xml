<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-forgetlab-result">
    <comment>Forgetlab result</comment>
    <icon name="forgetlab"/>
    <glob pattern="*.forgetlab"/>
  </mime-type>
  <mime-type type="application/x-forgetlab-lab">
    <comment>Forgetlab lab</comment>
    <icon name="forgetlab"/>
    <glob pattern="*.forgetlab-lab"/>
  </mime-type>
  <mime-type type="application/toml">
    <glob pattern="*.toml"/>
  </mime-type>
</mime-info>
