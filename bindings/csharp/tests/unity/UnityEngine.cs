using System;

// The few names that the package and the guide use. None of Unity's behaviour is here.
namespace UnityEngine
{
    public enum KeyCode
    {
        Space,
    }

    public class MonoBehaviour
    {
        public GameObject gameObject { get; } = new GameObject();
    }

    public sealed class GameObject
    {
        public T AddComponent<T>() where T : new() => new T();
    }

    public static class Input
    {
        public static bool GetKey(KeyCode key) => key == KeyCode.Space;
    }

    public static class Debug
    {
        public static void Log(object message) => Console.WriteLine(message);
    }

    public static class Application
    {
        public static bool runInBackground { get; set; }
    }

    [AttributeUsage(AttributeTargets.Field)]
    public sealed class SerializeFieldAttribute : Attribute
    {
    }

    [AttributeUsage(AttributeTargets.Field)]
    public sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string tooltip) => Tooltip = tooltip;

        public string Tooltip { get; }
    }

    [AttributeUsage(AttributeTargets.Class)]
    public sealed class AddComponentMenuAttribute : Attribute
    {
        public AddComponentMenuAttribute(string menuName) => MenuName = menuName;

        public string MenuName { get; }
    }
}
