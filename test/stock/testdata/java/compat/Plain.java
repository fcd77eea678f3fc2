package compat;

import backtype.storm.generated.ComponentSummary;
import backtype.storm.generated.GlobalStreamId;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import shade.storm.org.apache.thrift.TBase;
import shade.storm.org.apache.thrift.TBaseHelper;
import shade.storm.org.apache.thrift.TFieldIdEnum;
import shade.storm.org.apache.thrift.meta_data.FieldMetaData;
import shade.storm.org.json.simple.JSONValue;

/** Turns a reply into maps and lists, less what differs between two runs of one Nimbus. */
@SuppressWarnings({"rawtypes", "unchecked"})
final class Plain {
    private static final List<String> CHANGING = Arrays.asList(
            "uptimeSecs", "session", "supervisorId", "buildTs", "ReadableBlobMeta.version", "BeginDownloadResult.version",
            "NimbusStat.host", "SupervisorSummary.port", "TaskSummary.port", "WorkerSummary.port", "WorkerSummary.uptime", "TaskComponent.taskId", "ComponentSummary.taskIds");

    private final Map<String, String> aliases = new LinkedHashMap<>();

    Plain() {
        aliases.put("-\\d+-\\d{10}", "-ID");
    }

    void alias(String text, String name) {
        aliases.put(Pattern.quote(text), name);
    }

    Object of(Object value) {
        if (value instanceof GlobalStreamId) {
            return ((GlobalStreamId) value).get_componentId() + ":" + ((GlobalStreamId) value).get_streamId();
        } else if (value instanceof TBase) {
            return struct((TBase) value);
        } else if (value instanceof Map) {
            Map<String, Object> map = new TreeMap<>();
            ((Map<?, ?>) value).forEach((k, v) -> map.put(String.valueOf(of(k)), of(v)));
            return map;
        } else if (value instanceof Collection) {
            return collection((Collection<?>) value, value instanceof Set);
        } else if (value instanceof ByteBuffer) {
            return of(TBaseHelper.byteBufferToByteArray((ByteBuffer) value));
        } else if (value instanceof byte[]) {
            byte[] bytes = (byte[]) value;
            return bytes.length < 50 ? new String(bytes, StandardCharsets.ISO_8859_1) : bytes.length + " bytes, hash " + Arrays.hashCode(bytes);
        } else if (value instanceof String) {
            String text = (String) value;
            for (Map.Entry<String, String> alias : aliases.entrySet()) {
                text = text.replaceAll(alias.getKey(), alias.getValue());
            }
            return text;
        }
        return value;
    }

    private List<Object> collection(Collection<?> values, boolean sorted) {
        List<Object> list = new ArrayList<>();
        values.forEach(v -> list.add(of(v)));
        if (sorted) {
            list.sort(Comparator.comparing(JSONValue::toJSONString));
        }
        return list;
    }

    private Object struct(TBase struct) {
        Map<String, Object> fields = new TreeMap<>();
        for (TFieldIdEnum field : FieldMetaData.getStructMetaDataMap(struct.getClass()).keySet()) {
            if (struct.isSet(field)) {
                fields.put(field.getFieldName(), field(struct.getClass().getSimpleName(), field.getFieldName(), struct.getFieldValue(field)));
            }
        }
        return fields;
    }

    private Object field(String struct, String name, Object value) {
        if (CHANGING.contains(name) || CHANGING.contains(struct + "." + name)) {
            return "set";
        } else if (name.equals("json_conf")) {
            return of(JSONValue.parse((String) value));
        } else if (name.equals("components")) {
            Map<String, Object> byName = new TreeMap<>();
            ((List<ComponentSummary>) value).forEach(c -> byName.put(c.get_name(), of(c)));
            return byName;
        } else if (value instanceof List && !name.endsWith("fields")) {
            return collection((List<?>) value, true);
        }
        return of(value);
    }
}
