import backtype.storm.generated.Nimbus;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import shade.storm.org.apache.thrift.TBase;
import shade.storm.org.apache.thrift.TFieldIdEnum;
import shade.storm.org.apache.thrift.TFieldRequirementType;
import shade.storm.org.apache.thrift.meta_data.*;
import shade.storm.org.apache.thrift.protocol.TType;

/** Prints each struct that the stock Nimbus service reaches, and each field with the Go type it calls for. */
public class DescribeNimbus {
    private static final Set<String> lines = new TreeSet<>();

    public static void main(String[] args) throws Exception {
        for (Class<?> nested : Nimbus.class.getClasses()) {
            if (TBase.class.isAssignableFrom(nested)) {
                describe(nested);
            }
        }
        lines.forEach(System.out::println);
    }

    private static String describe(Class<?> struct) throws Exception {
        String name = struct.getSimpleName();
        if (!lines.add(name)) {
            return name;
        }
        Map<?, ?> fields = (Map<?, ?>) struct.getField("metaDataMap").get(null);
        for (Map.Entry<?, ?> entry : fields.entrySet()) {
            FieldMetaData field = (FieldMetaData) entry.getValue();
            String required = field.requirementType == TFieldRequirementType.REQUIRED ? ",required" : "";
            short id = ((TFieldIdEnum) entry.getKey()).getThriftFieldId();
            lines.add(name + " " + field.fieldName + "," + id + required + " " + type(struct, field));
        }
        return name;
    }

    /** The metadata omits the class of an exception, which the Java field has. */
    private static String type(Class<?> struct, FieldMetaData field) throws Exception {
        FieldValueMetaData value = field.valueMetaData;
        if (value.type == TType.STRUCT && !(value instanceof StructMetaData)) {
            return describe(struct.getDeclaredField(field.fieldName).getType());
        }
        return type(value);
    }

    private static String type(FieldValueMetaData value) throws Exception {
        switch (value.type) {
            case TType.BOOL: return "bool";
            case TType.I32: return "int32";
            case TType.I64: return "int64";
            case TType.DOUBLE: return "float64";
            case TType.STRING: return value.isBinary() ? "[]byte" : "string";
            case TType.ENUM: return ((EnumMetaData) value).enumClass.getSimpleName();
            case TType.STRUCT: return describe(((StructMetaData) value).structClass);
            case TType.LIST: return "[]" + type(((ListMetaData) value).elemMetaData);
            case TType.SET: return "[]" + type(((SetMetaData) value).elemMetaData);
            case TType.MAP:
                MapMetaData map = (MapMetaData) value;
                return "map[" + type(map.keyMetaData) + "]" + type(map.valueMetaData);
            default: throw new IllegalArgumentException("type " + value.type);
        }
    }
}
