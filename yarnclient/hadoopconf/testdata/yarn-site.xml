<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
<configuration>
  <!-- Two ResourceManagers. -->
  <property>
    <name>yarn.resourcemanager.ha.enabled</name>
    <value>true</value>
  </property>
  <property>
    <name> yarn.resourcemanager.ha.rm-ids </name>
    <value>
      a,
      b
    </value>
  </property>
  <property>
    <name>yarn.resourcemanager.hostname.a</name>
    <value>a.${domain}</value>
  </property>
  <property>
    <name>yarn.resourcemanager.hostname.b</name>
    <value>b.${domain}</value>
  </property>
  <property>
    <name>yarn.resourcemanager.address.b</name>
    <value>${yarn.resourcemanager.hostname.b}:9032</value>
  </property>
  <property name="domain" value="example"/>
  <property>
    <name>owner</name>
    <value>Zoë &amp; <![CDATA[<co>]]></value>
    <description>Text with <b>markup</b>.</description>
  </property>
</configuration>
