<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <appender name="OUT" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>[%p %d{HH:mm:ss} %c{1}] %m%n</pattern></encoder>
  </appender>

  <!-- The submitter logs a refusal and then throws it. Once is enough. -->
  <appender name="SUBMITTER" class="ch.qos.logback.core.ConsoleAppender">
    <filter class="ch.qos.logback.classic.filter.LevelFilter">
      <level>WARN</level>
      <onMatch>DENY</onMatch>
    </filter>
    <!-- Cut short, since one line goes on to print the whole conf, passwords and all. -->
    <encoder><pattern>%replace(%m){' with conf .*', ''}%n</pattern></encoder>
  </appender>
  <logger name="backtype.storm.StormSubmitter" level="INFO" additivity="false">
    <appender-ref ref="SUBMITTER"/>
  </logger>

  <logger name="backtype.storm" level="WARN"/>
  <logger name="backtype.storm.utils.StormBoundedExponentialBackoffRetry" level="ERROR"/>
  <logger name="com.alibaba.jstorm" level="WARN"/>
  <logger name="shade.storm" level="ERROR"/>
  <root level="INFO">
    <appender-ref ref="OUT"/>
  </root>
</configuration>
