<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-stridescope-capture">
    <comment>Stridescope capture</comment>
    <icon name="stridescope"/>
    <glob pattern="*.capture"/>
    <magic>
      <match type="string" offset="0" value="Stridescope capture, format "/>
    </magic>
  </mime-type>
</mime-info>
