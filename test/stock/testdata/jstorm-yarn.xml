<?xml version="1.0"?>
<configuration>
  <property><name>jstorm.yarn.instance.name</name><value>old-name</value></property>
  <property><name>jstorm.yarn.instance.deploy.dir</name><value>/old/deploy</value></property>
  <property><name>jstorm.yarn.password</name><value>hush-hush</value></property>
  <property><name>jstorm.yarn.python.home</name><value>/opt/python</value></property>
  <property><name>jstorm.yarn.java.home</name><value>JAVA_HOME</value></property>
  <property><name>jstorm.yarn.supervisor.minport</name><value>21000</value></property>
  <property><name>jstorm.yarn.supervisor.maxport</name><value>21099</value></property>
</configuration>
